"""What apps want the model to know. It goes with the next message of their own chat, and of no other."""

from ..engine.handle import CallHandle
from ..engine.session import Session
from ..thread.messages import walk
from ..tools.parameters import SchemaParameters
from ..tools.results import cut
from ..tools.tool import Tool

NAME = "mcp_apps"
_LONGEST = 8_000
_MOST_APPS = 4


class AppContext:
    """A tool's `context`. It is false while there is nothing to tell, so that nothing is sent."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.texts: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self())

    def __call__(self) -> str:
        shown = [call for message in walk(self._session.thread.branch) for call in message.tool_calls]
        told = [(call.name, self.texts[call.id]) for call in shown if call.id in self.texts]
        return "\n\n".join(
            f"The app of {name} reports: {text or '(nothing)'}" for name, text in told[-_MOST_APPS:]
        )


def tell_model(handle: CallHandle, text: str) -> None:
    # A server's own tools may be shared by chats. This one is the chat's, and is never offered.
    tools = handle.session.agent.tools
    context = next((t.context for t in tools.values() if isinstance(t.context, AppContext)), None)
    if context is None:
        context = AppContext(handle.session)
        tools.add(Tool(name=NAME, kind="external", parameters=SchemaParameters({}), context=context))
    context.texts[handle.part.id] = cut(text, _LONGEST)
