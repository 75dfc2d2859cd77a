"""What is sent of a thread: all of it, or less once it has outgrown the context window."""

from collections.abc import Iterator, Sequence

from ..thread.history import Historian, count_turns, is_cut, to_history, without_turns
from ..thread.messages import Message
from ..thread.parts import FilePart


class Window:
    def __init__(self) -> None:
        self.historian = Historian()
        self._omitted = 0

    def omitted(self, branch: Sequence[Message]) -> int:
        """The number of oldest turns to leave out. The newest is always sent."""
        return self._omitted and max(0, min(self._omitted, count_turns(branch) - 1))

    def cut_files(self, branch: Sequence[Message]) -> tuple[str, ...]:
        too_long = self.historian.too_long
        return tuple(file.name for file in self._files(branch) if is_cut(file, too_long)) if too_long else ()

    def shrink(self, branch: Sequence[Message]) -> str:
        """Cut an attachment, or else leave out half of the turns that were sent, and say so."""
        omitted, count = self.omitted(branch), count_turns(branch)
        if file := self._heaviest(branch):
            self.historian = Historian(too_long=len(file.content))
            return (
                f"{file.name} has {len(file.content):,} characters, and Retry sends only its opening. "
                "To use all of it, load it in a cell and give the model a tool that reads it."
            )
        self._omitted = omitted + max(1, (count - omitted) // 2)
        if self._omitted >= count:
            return "The next message leaves this turn out of what is sent."
        turns = "turn" if self._omitted == 1 else f"{self._omitted} turns"
        return f"Retry leaves the oldest {turns} out of what is sent. Nothing leaves the thread."

    def _files(self, branch: Sequence[Message]) -> Iterator[FilePart]:
        for message in without_turns(branch, self.omitted(branch)):
            yield from (part for part in message.parts if part.type == "file")

    def _heaviest(self, branch: Sequence[Message]) -> FilePart | None:
        """The longest text that was sent whole, if such attachments outweigh the conversation."""
        too_long = self.historian.too_long
        whole = [file for file in self._files(branch) if is_cut(file, 1) and not is_cut(file, too_long)]
        total = len(str(to_history(branch, None, self.omitted(branch), too_long).messages))
        if sum(len(file.content) for file in whole) < total / 2:
            return None
        return max(whole, key=lambda file: len(file.content))
