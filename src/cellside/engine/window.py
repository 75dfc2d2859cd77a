"""What is sent of a thread: all of it, or less once it has outgrown the context window."""

from collections.abc import Sequence

from ..thread.history import Historian, count_turns
from ..thread.messages import Message

_LONG = 32_000


class Window:
    def __init__(self) -> None:
        self.historian = Historian()
        self._omitted = 0

    def omitted(self, branch: Sequence[Message]) -> int:
        """The number of oldest turns to leave out. The newest is always sent."""
        return self._omitted and max(0, min(self._omitted, count_turns(branch) - 1))

    def shrink(self, branch: Sequence[Message]) -> str:
        """Leave out half of what was sent, and say so."""
        return _long_attachments(branch) + self._halve(branch)

    def _halve(self, branch: Sequence[Message]) -> str:
        omitted = self.omitted(branch)
        if (sent := count_turns(branch) - omitted) <= 1:
            self._omitted = omitted + sent
            return "The next message leaves this turn out of what is sent."
        self._omitted = omitted + sent // 2
        turns = "turn" if self._omitted == 1 else f"{self._omitted} turns"
        return f"Retry leaves the oldest {turns} out of what is sent. Nothing leaves the thread."


def _long_attachments(branch: Sequence[Message]) -> str:
    newest = next((message.parts for message in reversed(branch) if message.role == "user"), ())
    texts = [part for part in newest if part.type == "file" and part.media_type.startswith("text/")]
    long = [
        f"{file.name} has {len(file.content):,} characters" for file in texts if len(file.content) > _LONG
    ]
    fix = "Load it in a cell instead, and give the model a tool that reads it."
    return f"{'; '.join(long)}. {fix} " if long else ""
