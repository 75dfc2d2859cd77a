"""A call's actions. Each is checked against the call as it is now, and a refused one changes nothing."""

import json
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from ..thread.approval import ApprovalError
from ..thread.messages import Interaction, ToolCall
from ..tools.shapes import as_json
from .loop import engine
from .painter import Drawable

if TYPE_CHECKING:
    from .execution import Execution

T = TypeVar("T")

LARGEST_INTERACTION = 16_384
MOST_INTERACTIONS = 32


class CallHandle(Drawable):
    """The actions are safe from any thread."""

    execution: "Execution | None" = None
    _lasting: frozenset[str | None] = frozenset()

    def update(self, **changes: Any) -> None:
        self.place.set(self.part.but(**changes))
        self.touch()

    def add_result(self, call: ToolCall, value: Any) -> None:
        engine().call(lambda: self._waiting("result", call).asker.give_result(value))

    def decline(self, call: ToolCall, reason: str | None) -> None:
        engine().call(lambda: self._waiting("result", call).asker.decline(reason))

    def resume(self, call: ToolCall, value: Any) -> None:
        engine().call(lambda: self._waiting("interrupt", call).asker.resume(value))

    def respond(self, call: ToolCall, **response: Any) -> None:
        engine().call(lambda: self._waiting("gate", call).gate.respond(**response))

    def record(self, call: ToolCall, type: str, payload: Any) -> None:
        if type not in ("action", "human-response"):
            raise ValueError(f"An interaction's type is 'action' or 'human-response', not {type!r}.")
        payload = as_json(payload)
        if (size := len(json.dumps(payload, ensure_ascii=False))) > LARGEST_INTERACTION:
            raise ValueError(f"The payload has {size:,} characters. The limit is {LARGEST_INTERACTION:,}.")
        engine().call(self._log, Interaction(type=type, payload=payload, time=time.time()))  # type: ignore[arg-type]

    def keep(self, call: ToolCall, key: object, factory: Callable[[], T]) -> T:
        def make() -> T:
            # A kept widget's callbacks hold this snapshot for good, so it must answer later questions too.
            self._lasting |= {question_id(call)}
            return factory()

        return self.canvas.keep(key, make)

    def check_question(
        self, seen: str | None, error: type[ValueError] = ValueError, *, exactly: bool = False
    ) -> None:
        """Refuse an answer meant for an earlier question. A view must have seen `exactly` this one."""
        now = question_id(self.part)
        if now is not None and seen != now and (exactly or (seen is not None and seen not in self._lasting)):
            raise error("That question was already answered, and the call now asks another.")

    def _log(self, entry: Interaction) -> None:
        call = self.part
        entries = (*call.interactions, entry)
        dropped = call.interactions_dropped + (len(entries) > MOST_INTERACTIONS)
        self.update(interactions=entries[-MOST_INTERACTIONS:], interactions_dropped=dropped)
        self.session.publish()

    def _waiting(self, wanted: str, seen: ToolCall) -> "Execution":
        error = ApprovalError if wanted == "gate" else ValueError
        call: ToolCall = self.part
        if self.execution is None or _waits_for(call) != wanted:
            raise error(f"This call of {call.name!r} {_why_not(call, wanted)}.")
        self.check_question(question_id(seen), error)
        return self.execution


def question_id(call: ToolCall) -> str | None:
    """Tells apart the gates and interrupts that one call may go through."""
    if call.interrupt:
        return call.interrupt.id
    return call.approval.id if call.approval and call.approval.is_open else None


def _waits_for(call: ToolCall) -> str | None:
    if call.status != "requires-action":
        return None
    return "interrupt" if call.interrupt else "result" if call.form is not None else "gate"


def _why_not(call: ToolCall, wanted: str) -> str:
    if waits_for := _waits_for(call):
        action = {"gate": "respond_to_approval", "interrupt": "resume", "result": "add_result"}[waits_for]
        return f"waits for {action}()"
    if call.approval and call.approval.resolution == "expired":
        return "has expired"
    if call.status == "incomplete":
        return "was cancelled, so it takes no answer"
    asked = {"gate": call.approval, "interrupt": call.interactions, "result": call.kind == "human"}[wanted]
    return "was already answered" if asked else "is not waiting for that answer"
