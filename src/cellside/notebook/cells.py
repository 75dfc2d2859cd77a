"""Running a cell again stops the chats that it made before."""

import weakref
from typing import Any

from ..engine.loop import engine
from ..engine.session import Session
from .kernel import Kernel

_cells: weakref.WeakKeyDictionary[Session, str] = weakref.WeakKeyDictionary()


def stop_on_rerun(kernel: Kernel, session: Session) -> None:
    if (cell_id := kernel.cell_id()) is not None:
        _cells[session] = cell_id
        kernel.events.register("pre_run_cell", _stop_earlier)  # Registering twice is registering once.


def _stop_earlier(info: Any) -> None:
    for session, cell_id in list(_cells.items()):
        if cell_id == info.cell_id:
            del _cells[session]
            engine().call(session.stop)
