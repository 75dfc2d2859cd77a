"""The two ways that a file is written: appended to under a lock, or replaced whole."""

import contextlib
import os
import secrets
import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from ..renaming import move_into_place
from ..thread.file_reading import SavedThread, ThreadFileError, decode_thread
from ..thread.file_writing import HEADER


def locate(path: str | os.PathLike[str]) -> Path:
    """Absolute, so that a later os.chdir can't move it, and without links, so that it has one lock."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"A path is a string or a Path, not {path!r:.80}.")
    found = Path(path).expanduser().resolve()
    if found.is_dir():
        raise IsADirectoryError(f"{found} is a folder. Name a file inside it.")
    if not found.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {found.parent} for {found.name}. Create it first.")
    return found


def lock_file(path: Path) -> Path:
    return path.with_name(f".{path.name}.lock")


def lock(path: Path) -> FileLock:
    """The system releases it when its process ends, however that happens."""
    held = FileLock(lock_file(path), thread_local=False)
    try:
        held.acquire(blocking=False)
    except Timeout:
        raise ThreadFileError(
            f"{path} is in use by a chat in another process. Close that chat or shut its kernel down, "
            "or choose another path."
        ) from None
    return held


def replace_file(path: Path, data: bytes) -> None:
    """A reader, or a crash, sees the old file or the new one, and never a part of either."""
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        move_into_place(draft, path, patience=2)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


class Journal:
    """A thread file that one chat appends to. It is opened for each write, to notice what others did."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock: FileLock | None = None
        self._size = 0
        self._sound = 0
        self._ends_line = True
        self._unsynced = False

    def read(self) -> SavedThread:
        with contextlib.suppress(OSError):  # A read-only folder can still be read. `append` reports it.
            self._lock = lock(self.path)
        try:
            data = self.path.read_bytes() if self.path.exists() else b""
            saved = decode_thread(data, str(self.path))
        except BaseException:
            self.release()
            raise
        self._size, self._sound = len(data), saved.sound
        self._ends_line = not saved.sound or data[saved.sound - 1] in b"\r\n"
        return saved

    @property
    def is_lost(self) -> bool:
        """Whether the file was deleted or emptied after it had lines in it."""
        try:
            return self._sound > 0 and self.path.stat().st_size == 0
        except FileNotFoundError:
            return self._sound > 0

    def start_over(self) -> None:
        self._size, self._sound, self._ends_line = 0, 0, True

    def append(self, lines: bytes) -> None:
        """All of them or, as far as the disk allows, none."""
        self._lock = self._lock or lock(self.path)
        with self.path.open("ab", buffering=0) as file:
            if os.fstat(file.fileno()).st_size != self._size:
                raise ThreadFileError("Another program has changed the file")
            if self._sound and not lines:
                return
            data = (b"" if self._ends_line else b"\n") + lines if self._sound else HEADER + lines
            try:
                if self._size > self._sound:
                    file.truncate(self._sound)
                rest = memoryview(data)
                while rest:
                    rest = rest[file.write(rest) :]
            except OSError:
                with contextlib.suppress(OSError):
                    file.truncate(self._sound)
                self._size = os.fstat(file.fileno()).st_size
                raise
        self._size = self._sound = self._sound + len(data)
        self._ends_line = self._unsynced = True

    def sync(self) -> None:
        """A write alone survives the process. This makes it survive the machine."""
        if self._unsynced:
            self._unsynced = False
            with contextlib.suppress(FileNotFoundError), self.path.open("r+b") as file:
                os.fsync(file.fileno())

    def release(self) -> None:
        held, self._lock = self._lock, None
        if held:
            held.release()
