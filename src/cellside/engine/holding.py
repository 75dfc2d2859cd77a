"""A chat holds the sources of its tools, so that a server stays up for as long as any chat needs it."""

from collections.abc import Iterator

from ..tools.sources import ToolSource
from ..tools.toolkit import Toolkit


def hold(held: list[ToolSource], toolkit: Toolkit | None) -> None:
    """Make `held` the toolkit's sources, its sub-agents' included. None lets them all go."""
    wanted = [] if toolkit is None else list(dict.fromkeys(_sources(toolkit, set())))
    for source in wanted:
        if source not in held:
            source.acquire()
    for source in held:
        if source not in wanted:
            source.release()
    held[:] = wanted


def _sources(toolkit: Toolkit, seen: set[int]) -> Iterator[ToolSource]:
    if id(toolkit) not in seen:  # A sub-agent may hold itself.
        seen.add(id(toolkit))
        yield from toolkit.sources()
        for tool in toolkit.values():
            if tool.agent:
                yield from _sources(tool.agent.tools, seen)
