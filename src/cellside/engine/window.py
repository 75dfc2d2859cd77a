"""What is sent of a thread: all of it, or less once it has outgrown the context window."""

from collections.abc import Sequence

from ..thread.history import Historian, count_turns
from ..thread.messages import Message


class Window:
    def __init__(self) -> None:
        self.historian = Historian()
        self._omitted = 0

    def omitted(self, branch: Sequence[Message]) -> int:
        """The number of oldest turns to leave out. The newest is always sent."""
        return self._omitted and max(0, min(self._omitted, count_turns(branch) - 1))

    def shrink(self, branch: Sequence[Message]) -> str | None:
        """Leave out half of what was sent, and say so. None if only the newest turn was sent."""
        omitted = self.omitted(branch)
        if (sent := count_turns(branch) - omitted) <= 1:
            return None
        self._omitted = omitted + sent // 2
        turns = "turn" if self._omitted == 1 else f"{self._omitted} turns"
        return f"Retry leaves the oldest {turns} out of what is sent. Nothing leaves the thread."
