"""`Chat(path=...)`: the thread goes to its file as it changes, from a thread of its own."""

import atexit
import contextlib
import os
import threading
import time
from collections.abc import Iterator
from itertools import compress, count
from operator import is_not
from pathlib import Path

from ..engine.loop import engine
from ..engine.session import Session
from ..thread.file_reading import SavedThread, decode_thread
from ..thread.file_writing import Encoder, encode_thread
from ..thread.messages import Message, ToolCall
from ..thread.tree import Thread
from .disk import Journal, locate
from .pictures import Pictures

_CHECKPOINT = 1.0
"""Seconds between writes of what is still streaming."""
_CHECKPOINT_BYTES_PER_SECOND = 4096
"""So that a card which redraws for an hour can't fill the disk."""
_RETRY = 5.0
_PATIENCE = 10.0
"""Seconds that the notebook's thread waits for a disk that hangs."""
_REVISITED = 8
"""How many of the latest messages with widgets are pictured again after each turn."""

_open: dict[Path, "Autosave"] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_open.clear)  # A child is another process, with no writers.


def saver_of(path: Path) -> "Autosave | None":
    return _open.get(path)


class Autosave:
    """`_changed` runs on the engine's loop, `_write` on the writer's thread, and the rest on the caller's."""

    def __init__(self, path: str | os.PathLike[str], history: list[Message], pictures: Pictures) -> None:
        """`history` starts a file that has no messages. After that, the file is the history."""
        self.path = locate(path)
        rescued = earlier._hand_over() if (earlier := _open.get(self.path)) else None
        self._journal = Journal(self.path)
        saved = self._journal.read()
        self._encoder = Encoder(saved.head)
        if rescued:
            unsaved, head = rescued.messages, rescued.head
            unsaved = {id_: m for id_, m in unsaved.items() if m != saved.messages.get(id_)}
        elif saved.messages:
            unsaved, head = {}, saved.head
        else:
            unsaved, head = {m.id: m for m in history}, history[-1].id if history else None
        self.thread = Thread({**saved.messages, **unsaved}.values(), head)
        self.is_restored = bool(saved.messages or rescued)
        self.fault: Exception | None = None
        """Why the last write failed, if it did."""
        self.notice: str | None = None

        self._pictures = pictures
        self._with_widgets: dict[str, None] = {}
        self._seen: dict[str, Message] = {}
        self._state = threading.Condition()
        self._dirty = {id_: self.thread.messages[id_] for id_ in unsaved}
        self._head = head
        self._asked, self._done = 1, 0
        self._due: float | None = None
        self._pause = _CHECKPOINT
        self._closing = False

    def start(self, session: Session) -> None:
        self._session = session
        self._writer = threading.Thread(target=self._work, name="cellside-save", daemon=True)
        _open[self.path] = self
        atexit.register(self.close)
        engine().call(session.watchers.append, self._changed)
        # So that a call is in the file before its tool can crash the kernel.
        session.before_tool = self.flush
        self._writer.start()
        self.flush()

    def flush(self) -> None:
        """Return once all that has finished is in the file, or has failed to get there."""
        if self._done < (asked := self._asked) and not engine().is_current:
            with self._state:
                self._state.wait_for(lambda: self._done >= asked or not self._writer.is_alive(), _PATIENCE)

    def write_all(self) -> None:
        """Also what is still streaming, and each widget as it looks now."""
        engine().call(self._mark_all)
        self.flush()

    def close(self) -> None:
        if _open.get(self.path) is not self:
            return
        del _open[self.path]
        atexit.unregister(self.close)
        with self._state:
            self._closing = True
            self._state.notify_all()
        self._writer.join(_PATIENCE)
        engine().post(self._session.watchers.remove, self._changed)

    def _hand_over(self) -> SavedThread | None:
        """End this chat for one that opens its file. Returns the thread if the file lacks some of it."""
        session = self._session
        engine().call(session.stop)
        self.close()
        rescued = None
        if self.fault and self._dirty:
            messages = map(self._pictures.of, list(self.thread.messages.values()))
            rescued = decode_thread(encode_thread(messages, self._head), str(self.path))
        # Otherwise it would take messages that are saved nowhere.
        engine().call(session.close)
        engine().call(session.notify, "saving", f"A newer chat has taken over {self.path.name}. Go on there.")
        return rescued

    def _changed(self, message: Message | None) -> None:
        head = self.thread.head
        if message is None and head == self._head:
            return
        calls = list(_moved_calls(self._seen.pop(message.id, None), message)) if message else []
        if message and not message.settled:
            self._seen[message.id] = message
        with self._state:
            if message:
                self._dirty[message.id] = message
            if calls or head != self._head or (message and message.settled):
                self._head = head
                self._asked += 1
                self._state.notify_all()
            elif self._due is None:
                self._due = time.monotonic() + self._pause
                self._state.notify_all()

    def _mark_all(self) -> None:
        with self._state:
            self._dirty.update((id_, self.thread.messages[id_]) for id_ in list(self._with_widgets))
            self._asked += 1
            self._state.notify_all()

    def _work(self) -> None:
        closing = False
        while not closing:
            with self._state:
                while not (urgent := self._closing or self._asked > self._done):
                    if self._due is not None and self._due <= time.monotonic():
                        break
                    self._state.wait(None if self._due is None else self._due - time.monotonic())
                closing, asked, head = self._closing, self._asked, self._head
                batch, self._dirty, self._due = self._dirty, {}, None
            try:
                size, fault = self._write(batch, head, closing), None
                if closing or not urgent:
                    self._journal.sync()
                    self._pause = max(_CHECKPOINT, size / _CHECKPOINT_BYTES_PER_SECOND)
                elif any(message.settled for message in batch.values()):
                    self._pause = _CHECKPOINT
            except Exception as error:
                # What the encoder remembers never reached the file. "" is no message's id.
                self._encoder, fault = Encoder(head=""), error
            self._report(fault)
            with self._state:
                if fault:
                    self._dirty, self._due = {**batch, **self._dirty}, time.monotonic() + _RETRY
                elif urgent and self._due is None:
                    self._due = time.monotonic() + self._pause  # For the sync.
                self._done = asked
                self._state.notify_all()
        with contextlib.suppress(OSError):
            self._journal.release()

    def _write(self, batch: dict[str, Message], head: str | None, closing: bool) -> int:
        if closing or any(message.settled for message in batch.values()):
            ids = list(self._with_widgets)
            for id_ in ids if closing else ids[-_REVISITED:]:
                batch.setdefault(id_, self.thread.messages[id_])
        if self._journal.is_lost:
            # Deleting the file and running the cell again is how a person starts afresh.
            if closing or not batch:
                return 0
            self._journal.start_over()
            self._encoder = Encoder()
            batch.clear()
            batch.update(self.thread.messages.copy())
        stills = []
        for message in batch.values():
            stills.append(still := self._pictures.of(message))
            if still is not message:
                self._with_widgets[message.id] = None
        self._journal.append(lines := self._encoder.encode(stills, head))
        return len(lines)

    def _report(self, fault: Exception | None) -> None:
        notice = None
        if fault:
            cause = str(getattr(fault, "strerror", None) or fault).rstrip(".")
            notice = (
                f"This chat is not being saved to {self.path}: {cause}. The thread is still in memory, and "
                'saving goes on once the cause is gone. chat.save("other.jsonl") writes a copy elsewhere.'
            )
        if notice != self.notice:
            engine().post(self._session.notify, "saving", notice)
        self.fault, self.notice = fault, notice


def _moved_calls(old: Message | None, new: Message) -> Iterator[ToolCall]:
    """The calls, at any depth, that have reached another stage. Streaming and output are not stages."""
    before = old.parts if old and old.id == new.id else ()
    changed = compress(count(), map(is_not, before, new.parts))
    for index in (*changed, *range(len(before), len(new.parts))):
        call, was = new.parts[index], before[index] if index < len(before) else None
        if call.type == "tool-call" and (call.args_done or call.settled):
            was = was if isinstance(was, ToolCall) else None
            if was is None or _stage(was) != _stage(call):
                yield call
            if call.messages:
                yield from _moved_calls(was.messages[-1] if was and was.messages else None, call.messages[-1])


def _stage(call: ToolCall) -> tuple[object, ...]:
    return call.status, call.args_done, call.timing is None, id(call.input), id(call.approval)
