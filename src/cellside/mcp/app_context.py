"""What apps want the model to know. It goes with the next message of their own chat, and of no other."""

from collections.abc import Sequence

from ..engine.handle import CallHandle
from ..thread.messages import Message, walk
from ..tools.reading import cut

NAME = "mcp_apps"
_LONGEST = 8_000
_MOST_APPS = 4


class AppContext:
    """The latest report of each app, by the id of its call."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}

    def __call__(self, branch: Sequence[Message]) -> str:
        shown = [call for message in walk(branch) for call in message.tool_calls]
        told = [(call.name, self.texts[call.id]) for call in shown if call.id in self.texts]
        return "\n\n".join(
            f"The app of {name} reports: {text or '(nothing)'}" for name, text in told[-_MOST_APPS:]
        )


def tell_model(handle: CallHandle, text: str) -> None:
    context = handle.session.contexts.setdefault(NAME, AppContext())
    assert isinstance(context, AppContext)
    context.texts[handle.part.id] = cut(text, _LONGEST)
