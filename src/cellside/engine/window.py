"""What is sent of a thread: all of it, or less once it has outgrown the context window."""

from collections.abc import Sequence

from ..thread.history import Historian, count_turns, to_history, without_turns
from ..thread.messages import Message


class Window:
    def __init__(self) -> None:
        self.historian = Historian()
        self._omitted = 0

    def omitted(self, branch: Sequence[Message]) -> int:
        """The number of oldest turns to leave out. The newest is always sent."""
        return self._omitted and max(0, min(self._omitted, count_turns(branch) - 1))

    def shrink(self, branch: Sequence[Message]) -> str:
        """Leave out half of what was sent, or all up to an attachment that is most of it, and say so."""
        omitted, count = self.omitted(branch), count_turns(branch)
        turn, advice = _heaviest(list(without_turns(branch, omitted)))
        self._omitted = omitted + (turn or max(1, (count - omitted) // 2))
        if self._omitted >= count:
            before = " and all before it" if count - omitted > 1 else ""
            return f"{advice}The next message leaves this turn{before} out of what is sent."
        turns = "turn" if self._omitted == 1 else f"{self._omitted} turns"
        return f"{advice}Retry leaves the oldest {turns} out of what is sent. Nothing leaves the thread."


def _heaviest(sent: Sequence[Message]) -> tuple[int, str]:
    """The turn, from 1, of a text attachment that outweighs the rest, and what to do about it. Else 0."""
    total = len(str(to_history(sent).messages))
    for turn, message in enumerate((message for message in sent if message.role == "user"), 1):
        for file in message.parts:
            if file.type == "file" and file.media_type.startswith("text/") and len(file.content) > total / 2:
                fix = "Load it in a cell instead, and give the model a tool that reads it."
                return turn, f"{file.name} has {len(file.content):,} characters. {fix} "
    return 0, ""
