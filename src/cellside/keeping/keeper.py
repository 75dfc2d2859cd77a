"""All that one chat keeps, behind one object. What is slow to import loads when it is first wanted."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..engine.loop import engine
from ..engine.session import Session
from ..notebook.kernel import current_kernel
from ..thread.base import JsonObject
from ..thread.file_reading import ThreadFileError, check_header
from ..thread.file_writing import encode_thread
from ..thread.messages import Message
from ..thread.tree import Thread
from .pictures import Pictures

if TYPE_CHECKING:
    from .autosave import Autosave
    from .transcript import Transcript

Location = str | os.PathLike[str]


class Keeper:
    def __init__(self, path: Location | None, history: list[Message]) -> None:
        self.pictures = Pictures()
        self.autosave: Autosave | None = None
        self._transcript: Transcript | None = None
        if path is None:
            self.first_thread = Thread(history, history[-1].id if history else None)
        else:
            from . import autosave

            self.autosave = autosave.Autosave(path, history, self.pictures)
            self.first_thread = self.autosave.thread

    def start(self, session: Session) -> None:
        self._session = session
        del self.first_thread  # So that clear() frees it.
        if self.autosave:
            self.autosave.start(session)
            self._warn_if_unsaved()
        # A thread from a file shows its pictures, and no renderer runs for it.
        engine().call(
            session.publish if self.autosave and self.autosave.is_restored else session.draw_history
        )

    def flush(self) -> None:
        if self.autosave:
            self.autosave.flush()

    def follow(self, widget: Any) -> None:
        """Keep a transcript wherever the widget is displayed."""
        if self._transcript is None and (kernel := current_kernel()):
            from . import transcript

            self._transcript = transcript.Transcript(self._session, self.pictures, kernel, widget)

    def display(self, bundle: Any) -> None:
        from IPython.display import display

        data, metadata = bundle if isinstance(bundle, tuple) else (bundle, {})
        if self._transcript is None or self._session.closed:
            display(data, metadata=metadata, raw=True)
            return
        # A viewer without widgets would show the repr, and its count of messages goes stale.
        display({**data, "text/html": "<div></div>"}, metadata=metadata, raw=True)
        self._transcript.show()

    def last_look(self) -> JsonObject:
        """The MIME bundle of a closed chat."""
        from .pages import whole

        return whole(self._session.thread.branch, self.pictures)

    def save(self, path: Location) -> None:
        from .autosave import saver_of
        from .disk import locate, lock, lock_file, replace_file

        target = locate(path)
        if target.suffix.lower() in (".html", ".htm", ".md"):
            raise ValueError(f"save() writes a .jsonl thread file. For {target.name}, use export().")
        if self.autosave and saver_of(target) is self.autosave:
            self.autosave.write_all()
            if self.autosave.fault:
                raise self.autosave.fault
            return
        _refuse_open(target)
        messages, head = self._snapshot(lambda thread: (list(thread.messages.values()), thread.head))
        # With no lock file, no chat has it open, and making one would only leave litter.
        held = lock(target) if lock_file(target).exists() else None
        try:
            if target.exists():
                with target.open("rb") as file:
                    if start := file.read(4096).strip():
                        check_header(start.splitlines()[0], str(target))
            replace_file(target, encode_thread(map(self.pictures.of, messages), head))
        finally:
            if held:
                held.release()

    def export(self, path: Location) -> None:
        from .disk import locate, replace_file
        from .export import exporter_for

        target = locate(path)
        write = exporter_for(target)
        _refuse_open(target)
        messages = [self.pictures.of(message) for message in self._snapshot(lambda thread: thread.branch)]
        replace_file(target, write(messages, target.stem).encode(errors="replace"))

    def close(self) -> None:
        """While the widgets are still open, since this is the last chance to picture them."""
        for message in self._snapshot(lambda thread: list(thread.messages.values())):
            self.pictures.of(message)
        if self._transcript:
            self._transcript.close()
            self._transcript = None
        if self.autosave and not self._session.closed:
            self.autosave.close()
            self._warn_if_unsaved()

    def _snapshot(self, read: Callable[[Thread], Any]) -> Any:
        return engine().call(lambda: read(self._session.thread))

    def _warn_if_unsaved(self) -> None:
        """A script has no view to show the notice in."""
        if self.autosave and self.autosave.notice and current_kernel() is None:
            warnings.warn(self.autosave.notice, stacklevel=4)


def _refuse_open(target: Path) -> None:
    from .autosave import saver_of

    if saver_of(target):
        raise ThreadFileError(
            f"{target} is the file of an open chat. Close that chat, or choose another path."
        )
