"""Everything that the view shows, as one immutable value."""

from collections.abc import Callable, Iterable

from pydantic import Field

from ..engine.session import Session
from ..thread.base import JsonObject, Record, Usage
from ..thread.messages import Message, ToolKind
from ..tools import changes
from ..tools.sources import SourceStatus
from ..tools.tool import Tool


class ToolInfo(Record):
    name: str
    kind: ToolKind
    description: str = ""
    offered: bool = True
    webmcp: JsonObject | None = None
    """Its schema, if the browser's own agent may call it."""


class ModelInfo(Record):
    name: str
    label: str = ""
    questions: tuple[str, ...] = ()


class Queued(Record):
    id: str
    label: str


class RememberedInfo(Record):
    tool: str
    approved: bool


class Settings(Record):
    suggestions: tuple[str, ...] = ()
    height: str | None = None
    webmcp: bool = False

    @classmethod
    def of(cls, suggestions: Iterable[str], height: int | str | None, webmcp: bool) -> "Settings":
        texts = (suggestions,) if isinstance(suggestions, str) else tuple(suggestions)
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("suggestions is a list of strings.")
        height = int(height) if isinstance(height, str) and height.isdecimal() else height
        if not isinstance(height, str | None) and not (isinstance(height, int) and height > 0):
            raise ValueError(
                f"height is a number of pixels, a CSS length such as '60vh', or None, not {height!r}."
            )
        return cls(
            suggestions=texts, height=f"{height}px" if isinstance(height, int) else height, webmcp=webmcp
        )


class View(Record):
    messages: tuple[Message, ...]
    settings: Settings
    running: bool = False
    forks: dict[str, tuple[int, int]] = Field(default_factory=dict)
    queued: tuple[Queued, ...] = ()
    model: ModelInfo | None = None
    usage: Usage | None = None
    tools: tuple[ToolInfo, ...] = ()
    sources: tuple[SourceStatus, ...] = ()
    remembered: tuple[RememberedInfo, ...] = ()
    notices: dict[str, str] = Field(default_factory=dict)
    earlier: int = 0
    """How many conversations the tree holds while none is shown."""


class Viewer:
    """Builds views of a session. What hasn't changed stays the same object, so comparing is cheap."""

    def __init__(self, session: Session, settings: Settings, exposes: Callable[[Tool], bool]) -> None:
        self._session, self._settings, self.exposes = session, settings, exposes
        self._tools: tuple[int, tuple[ToolInfo, ...]] = (-1, ())

    def view(self) -> View:
        session, model = self._session, self._session.agent.model
        return View.model_construct(
            messages=session.thread.branch,
            settings=self._settings,
            running=session.published.is_running,
            forks=session.thread.forks,
            queued=tuple(Queued(id=ticket.id, label=ticket.label) for ticket in session.queue),
            model=model and ModelInfo(name=model.name, label=model.label, questions=model.questions),
            usage=session.usage if session.usage.total_tokens else None,
            tools=self._tool_infos(),
            sources=tuple(source.status() for source in session.sources),
            remembered=tuple(
                RememberedInfo(tool=m.tool, approved=m.approved) for m in session.remembered.values()
            ),
            notices=session.notices,
            earlier=0 if session.thread.branch else len(session.thread.roots),
        )

    def _tool_infos(self) -> tuple[ToolInfo, ...]:
        if self._tools[0] != (version := changes.version):
            infos = [
                ToolInfo(
                    name=tool.name,
                    kind=tool.kind,
                    description=tool.description,
                    offered=tool.is_offered,
                    webmcp=tool.parameters.schema if self.exposes(tool) else None,
                )
                for tool in self._session.agent.tools.snapshot().values()
                if tool.kind != "external"
            ]
            self._tools = version, tuple(infos)
        return self._tools[1]
