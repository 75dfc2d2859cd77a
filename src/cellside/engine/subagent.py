"""A sub-agent: a run nested in a call."""

from dataclasses import replace

from ..thread.base import JsonObject
from ..thread.messages import Message
from ..thread.parts import TextPart
from ..tools import results
from .execution import Execution
from .places import ReplyPlace
from .run import Run

MAX_DEPTH = 5


async def run_subagent(execution: Execution) -> JsonObject:
    chain = [execution]
    while parent := chain[-1].run.parent:
        chain.append(parent)
    if len(chain) > MAX_DEPTH:
        # Every level fails. If each could try again, a runaway model would multiply its requests.
        fields = results.refusal(
            f"Sub-agents nested deeper than the limit of {MAX_DEPTH} levels, and were stopped."
        )
        for level in chain:
            level.settle(fields)
        return fields

    spec, outer = execution.tool.agent, execution.run.agent()
    assert spec is not None
    agent = replace(outer, model=spec.model or outer.model, tools=spec.tools, system=spec.system)
    task = Message(role="user", parts=(TextPart(text=execution.call.args["task"]),))
    execution.update(messages=(task, Message(role="assistant", status="running")))
    place = ReplyPlace(execution.handle.place)
    execution.nested = run = Run(
        execution.session, place, lambda: agent, lambda: execution.call.messages, execution
    )
    run.start(run.converse())
    await run.ended.wait()

    reply = place.get()
    answer = "".join(
        part.text for part in reply.parts if part.type == "text" and part.step == len(reply.steps) - 1
    )
    if reply.status == "complete":
        return results.success(execution.call, answer or "The sub-agent finished without an answer.")
    cause = reply.error.message if reply.error else _CAUSES.get(reply.reason, "It was stopped.")
    return results.refusal(
        f"The sub-agent did not finish. {cause}" + (f" It had written: {answer}" if answer else "")
    )


_CAUSES: dict[str | None, str] = {
    "tool-calls": "It used up its steps.",
    "length": "Its answer reached the model's length limit.",
    "content-filter": "The provider's content filter ended its answer.",
}
