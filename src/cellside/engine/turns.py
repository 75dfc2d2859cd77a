"""What a person can do to a thread: send, edit, regenerate, continue, switch branch, call a tool."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..thread.history import without_turns
from ..thread.messages import Message, Part
from ..thread.parts import ContextPart, FilePart, TextPart
from ..tools.shapes import as_input
from ..tools.tool import Tool
from .places import TopPlace
from .run import Run
from .session import Session, Ticket
from .window import Window


def send(session: Session, text: str, files: Sequence[FilePart] = ()) -> Ticket:
    parts = _user_parts(text, files)
    label = text or ", ".join(file.name for file in files)
    return session.submit(Ticket(label, lambda: _ask(session, parts, session.thread.head), text, files))


def edit(session: Session, message_id: str, text: str) -> Ticket:
    """Ask again with other words and the same attachments, on a new branch."""
    message = find(session, message_id)
    if message.role != "user":
        raise ValueError("Only the user's messages can be edited. For another answer, use regenerate().")
    parts = _user_parts(text, [part for part in message.parts if part.type == "file"])

    def apply() -> Run:
        session.window = Window()
        return _ask(session, parts, message.parent_id)

    return session.submit(Ticket(text, apply, text))


def regenerate(session: Session, message_id: str | None = None) -> Ticket:
    """Answer again, on a new branch. After an error the finished steps are kept, so no tool runs twice."""
    if message_id is None:
        spoken = (m for m in reversed(session.thread.branch) if m.role != "system" and not m.by_hand)
        if (last := next(spoken, None)) is None:
            raise ValueError("There is no message to answer yet. Send one first.")
        message_id = last.id
    if find(session, message_id).by_hand:
        raise ValueError("That call was made by hand. Use chat.call() to run it again.")

    def apply() -> Run:
        old = session.thread.messages[message_id]
        if old.role != "assistant":
            return _answer(session, old.id)
        if old.error is None:
            return _answer(session, old.parent_id)
        steps = tuple(step for step in old.steps if step.finish)
        parts = tuple(part for part in old.parts if part.step < len(steps))
        run = _answer(session, old.parent_id, steps=steps, parts=parts)
        for part in parts:
            if drawable := session.drawables.get(getattr(part, "id", "")):
                drawable.place.message = run.place
        return run

    return session.submit(Ticket("Answer again", apply))


def go_on(session: Session, message_id: str) -> Ticket:
    """Give the last message more steps."""
    if find(session, message_id).reason != "tool-calls" or session.thread.head != message_id or session.runs:
        raise ValueError("Only the last message can continue, after it has used up its steps.")

    def apply() -> Run:
        place = TopPlace(session.thread, message_id)
        place.set(place.get().but(status="running", reason=None))
        run = session.start_run(place.get())
        run.start(run.converse())
        return run

    return session.submit(Ticket("Continue", apply))


def switch_to(session: Session, message_id: str) -> Ticket:
    find(session, message_id)

    def apply() -> None:
        session.window = Window()
        session.thread.switch_to(message_id)

    return session.submit(Ticket("Switch branch", apply))


async def call(session: Session, tool: str | Tool, args: Mapping[str, Any]) -> Ticket:
    """Run a tool by hand, beside any run. A `Tool` need not be one that the chat offers."""
    session.check_open()
    if not isinstance(args, Mapping):
        raise TypeError(f"A call's arguments are a dict, not {args!r:.80}.")
    text = json.dumps(as_input(args), ensure_ascii=False)
    if not isinstance(tool, str | Tool):
        raise TypeError(f"A tool is called by its name, as a string, not by {tool!r:.80}.")
    tools = await session.ready_tools(session.agent.tools)
    session.check_open()  # A server can take long to start.
    if isinstance(tool, str):
        if tool not in tools:
            raise ValueError(f"There is no tool named {tool!r}. There are: {', '.join(tools) or 'none'}.")
        tool = tools[tool]
    message = session.thread.add(
        Message(role="assistant", status="running", by_hand=True), session.thread.head
    )
    run = session.start_run(message)
    handle = run.add_call(tool.name, tool, text)

    async def work() -> None:
        await run.execute([handle], tools)
        run.end(None)

    run.start(work())
    session.publish()
    return Ticket(tool.name, lambda: run, run=run, queued=False)


def find(session: Session, message_id: str) -> Message:
    if message_id not in session.thread.messages:
        raise ValueError("That message is not in this chat's thread.")
    return session.thread.messages[message_id]


def _user_parts(text: str, files: Sequence[FilePart]) -> tuple[Part, ...]:
    if not isinstance(text, str):
        raise TypeError(
            f"A message is a string, not a {type(text).__name__}. Other things go in attachments=."
        )
    if not (text.strip() or files):
        raise ValueError("The message is empty.")
    return (*files, TextPart(text=text)) if text.strip() else tuple(files)


def _ask(session: Session, parts: tuple[Part, ...], parent_id: str | None) -> Run:
    message = Message(role="user", parts=(*_news(session, parent_id), *parts))
    return _answer(session, session.thread.add(message, parent_id).id)


def _answer(session: Session, parent_id: str | None, **kept: Any) -> Run:
    message = session.thread.add(Message(role="assistant", status="running").but(**kept), parent_id)
    run = session.start_run(message)
    run.start(run.converse())
    return run


def _news(session: Session, parent_id: str | None) -> Iterator[ContextPart]:
    """Each context, where it differs from what the model last read under that name on this branch."""
    tools = [tool for tool in session.agent.tools.snapshot().values() if tool.context and tool.enabled]
    if not (tools or session.contexts):
        return
    branch = session.thread.lineage(parent_id)
    texts = {tool.name: _context_of(tool) for tool in tools}
    texts |= {name: text for name, context in session.contexts.items() if (text := context(branch))}
    sent = list(without_turns(branch, session.window.omitted(branch)))
    for name, text in texts.items():
        if text != next(_readings(sent, name), None):
            yield ContextPart(name=name, text=text)


def _context_of(tool: Tool) -> str:
    assert tool.context is not None
    try:
        return tool.context()
    except Exception as error:
        return f"Its state can't be read: {error!r}"


def _readings(branch: Sequence[Message], name: str) -> Iterator[object]:
    for message in reversed(branch):
        for part in reversed(message.parts):
            if part.type == "context" and part.name == name:
                yield part.text
            elif part.type == "tool-call" and part.name == name and part.done:
                yield part.model_content
