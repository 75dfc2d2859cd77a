"""What is sent of a thread: all of it, or less once it has outgrown the context window."""

from collections.abc import Sequence

from ..thread.history import Historian, count_turns, long_texts, to_history, without_turns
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
        cut = self.historian.cut
        sent = long_texts(without_turns(branch, self.omitted(branch))) if cut else ()
        return tuple(file.name for key, file in sent if key in cut)

    def shrink(self, branch: Sequence[Message]) -> str:
        """Halve what is sent, by cutting attachments or else by leaving out turns, and say so."""
        omitted, count = self.omitted(branch), count_turns(branch)
        if files := self._to_cut(branch):
            self.historian = Historian((*self.historian.cut, *files))
            names = ", ".join(f"{file.name} ({len(file.content):,} characters)" for file in files.values())
            return (
                f"Retry sends only the opening of {names}. "
                "To use all of a file, load it in a cell and give the model a tool that reads it."
            )
        self._omitted = omitted + max(1, (count - omitted) // 2)
        if self._omitted >= count:
            return "The next message leaves this turn out of what is sent."
        turns = "turn" if self._omitted == 1 else f"{self._omitted} turns"
        return f"Retry leaves the oldest {turns} out of what is sent. Nothing leaves the thread."

    def _to_cut(self, branch: Sequence[Message]) -> dict[str, FilePart]:
        """Attachments that make up half of what was sent: one if it is enough, else the oldest."""
        omitted, cut = self.omitted(branch), self.historian.cut
        half = len(str(to_history(branch, None, omitted, cut).messages)) / 2
        whole = {key: file for key, file in long_texts(without_turns(branch, omitted)) if key not in cut}
        chosen: dict[str, FilePart] = {}
        for key in sorted(whole, key=lambda key: len(whole[key].content) < half):
            chosen[key] = whole[key]
            if sum(len(file.content) for file in chosen.values()) >= half:
                return chosen
        return {}
