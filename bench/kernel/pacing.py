"""The model that every product gets."""

import asyncio
import time
from collections.abc import AsyncGenerator
from pathlib import Path

from .texts import TOKEN


def stamp(name: str) -> None:
    """Leave the time in a file, which the driver can read without troubling the kernel or the page."""
    draft = Path(f"{name}.draft")
    draft.write_text(repr(time.time()))
    draft.replace(f"{name}.time")


async def tokens(text: str, rate: float | None) -> AsyncGenerator[str, None]:
    """`rate` tokens a second, by the clock: a slow reader finds the next ones waiting, as on a socket."""
    stamp("first")
    start = time.monotonic()
    for index, offset in enumerate(range(0, len(text), TOKEN)):
        # Even an unthrottled source gives the loop its turn, or a peer could send nothing until the end.
        await asyncio.sleep(max(0, start + index / rate - time.monotonic()) if rate else 0)
        yield text[offset : offset + TOKEN]
    stamp("last")
