"""One call's approval gate. No tool runs until its gate has passed."""

import asyncio
import inspect
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..thread.approval import ALLOWING_KINDS, Approval, Option
from ..thread.base import new_id
from ..tools import results
from ..tools.approvals import asks_the_same, decide, is_lasting, request_for
from ..tools.reading import cut, read
from ..tools.tool import Tool
from .edits import apply_edit

if TYPE_CHECKING:
    from .execution import Execution

_EXPIRED = "Nobody answered the request for approval in time, so the tool did not run. This is not a denial."


@dataclass(frozen=True)
class Remembered:
    """An "always" choice."""

    tool: str
    option: Option

    @property
    def approved(self) -> bool:
        return ALLOWING_KINDS[self.option.kind]


class Gate:
    def __init__(self, execution: "Execution") -> None:
        self._execution = execution
        self._answered = asyncio.Event()
        self._unchecked_edit = False

    async def consult(self) -> None:
        """Put the arguments to the policy, then open the gate, decide it or leave it out."""
        execution = self._execution
        try:
            request = request_for(await self._verdict())
        except Exception as error:
            fields = results.refusal(f"The tool did not run, because its approval policy failed: {error!r}")
            execution.settle({**fields, "traceback": results.format_traceback(error)})
            return

        answered, memory = execution.call.approval, execution.session.remembered.get(execution.tool.look)
        if request is not None and request.approved is False:
            self._close(request.but(id=new_id(), is_automatic=True, edited=answered is not None))
        elif answered is not None:
            # The person wrote these arguments, so only a different kind of question is put to them again.
            if request is not None and request.is_open and not asks_the_same(request, answered):
                self._open(request.but(edited=True))
        elif memory and (not memory.approved or (request is not None and _covers(memory, request))):
            reason = "The user chose always to allow this." if memory.approved else "Always denied."
            outcome = {"approved": memory.approved, "option_id": memory.option.id, "reason": reason}
            self._close((request or Approval()).but(id=new_id(), is_automatic=True, **outcome))
        elif request is not None and request.approved:
            self._close(request.but(id=new_id(), is_automatic=True))
        elif request is not None:
            self._open(request.but(resolution=None))

    async def wait(self) -> None:
        """Returns once the gate has passed, or the call has ended."""
        execution = self._execution
        while not execution.closed and (approval := execution.call.approval):
            if approval.is_open:
                try:
                    async with asyncio.timeout(approval.expires and approval.expires - time.time()):
                        await self._answered.wait()
                except TimeoutError:
                    if execution.call.approval is approval:
                        execution.update(approval=approval.but(resolution="expired", args_form=None))
                        execution.end("other", _EXPIRED)
            elif self._unchecked_edit:
                self._unchecked_edit = False
                await self.consult()
            else:
                return

    def respond(self, *, args: Mapping[str, Any] | None = None, whole: bool = False, **response: Any) -> None:
        execution = self._execution
        assert execution.call.approval is not None
        outcome = decide(execution.call.approval, edited=args is not None, **response)
        if args is not None and outcome.approved:
            parameters, shown = execution.tool.parameters, execution.call.input or {}
            if changed := apply_edit(parameters, execution.raw_args, shown, args, whole):
                execution.take(*changed)
                outcome, self._unchecked_edit = outcome.but(edited=True), True
        option = outcome.option(outcome.option_id)
        if option and is_lasting(option) and ALLOWING_KINDS[option.kind] == outcome.approved:
            execution.session.remember(execution.tool.look, Remembered(execution.tool.name, option))
        self._close(outcome)

    async def _verdict(self) -> object:
        execution = self._execution
        policy = execution.tool.needs_approval
        if not callable(policy):
            return policy

        async def ask_policy() -> object:
            with execution.handle.canvas.capture(figures=False):
                verdict = policy(_bound_for_policy(execution.tool) | execution.call.args)
                return await verdict if inspect.isawaitable(verdict) else verdict

        return await execution.at_home(ask_policy)

    def _open(self, request: Approval) -> None:
        schema = self._execution.tool.parameters.schema
        gate = request.but(
            id=new_id(),
            expires=request.timeout and time.time() + request.timeout,
            # It starts from the arguments as written. Validated ones may not survive a second validation.
            args_form={**schema, "default": self._execution.raw_args} if schema.get("properties") else None,
        )
        self._answered.clear()
        self._execution.update(approval=gate, status="requires-action", reason="tool-calls")

    def _close(self, outcome: Approval) -> None:
        self._execution.update(approval=outcome.but(args_form=None), status="running", reason=None)
        self._answered.set()
        if not outcome.approved:
            option = outcome.option(outcome.option_id)
            custom = (option.label or option.id) if option and option.kind not in ALLOWING_KINDS else None
            cause = " ".join(filter(None, [custom, outcome.reason, outcome.text]))
            who = "A policy" if outcome.is_automatic and not outcome.option_id else "The user"
            denial = f"{who} denied this call, so the tool did not run."
            self._execution.settle(results.refusal(f"{denial} Reason: {cause}" if cause else denial))


def _bound_for_policy(tool: Tool) -> dict[str, Any]:
    """A policy that was written for a tool must still get the arguments that a partial of it has bound."""
    if tool.function is None:
        return {}
    inner = (it for it in tool.function.layers if isinstance(it, Tool))
    owners = [it for it in inner if it.needs_approval is tool.needs_approval]
    expected = {name for owner in owners for name in owner.parameters.schema.get("properties", ())}
    bound = tool.function.bound_values() if expected else {}
    return {name: value for name, value in bound.items() if name in expected}


def _covers(memory: Remembered, request: Approval) -> bool:
    """An "always" can't stand in for a gate that needs more than a yes."""
    return request.is_open and (request.display == "decision" or memory.option in request.options)


def note_for_model(approval: Approval | None, arguments: object) -> str:
    """What the person added while approving, which the model can't otherwise know."""
    if approval is None or not approval.approved:
        return ""
    option = approval.option(approval.option_id)
    answers = {
        key: answer.model_dump(exclude_defaults=True) for key, answer in (approval.answers or {}).items()
    }
    notes = [
        approval.edited and f"The user edited the arguments to: {read(arguments).text}",
        option and approval.display == "select" and f"The user chose: {option.label or option.id}",
        approval.text and f"The user wrote: {approval.text}",
        answers and f"The user answered: {read(answers).text}",
    ]
    return cut("\n".join(note for note in notes if note))
