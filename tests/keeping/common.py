"""What the tests of saving share."""

import subprocess
import sys
import textwrap
from pathlib import Path

from tests.support.chats import inside

VERSION_1 = Path(__file__).with_name("version-1.jsonl")


async def echo(request):
    yield f"Re: {request.messages[-1]['content']}"


def texts(chat):
    return [message.text for message in chat.messages]


def notice(chat):
    """What the view says about saving."""
    return inside(chat, lambda session: session.notices.get("saving"))


def python(source, *args):
    command = [sys.executable, "-c", textwrap.dedent(source), *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=100)
