"""When calls and data parts are drawn: on the notebook's thread, and only after they changed."""

import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..thread.parts import Card
from ..tools.tool import Look, Renderer, Tool
from ..tools.visuals import is_visual
from .canvas import Canvas
from .loop import Throttle, engine
from .places import PartPlace

if TYPE_CHECKING:
    from .session import Session

_INTERVAL = 0.05
_IDLE_PER_BUSY = 3
_PLAIN = Look()


class Drawable:
    """A call or data part that was made in this process, with its canvas."""

    def __init__(self, session: "Session", place: PartPlace, tool: Tool | None = None) -> None:
        self.session = session
        self.place = place
        self.tool = tool
        self.stale = False
        self._renderer: Renderer | None = None
        self._canvases: list[Canvas] = []
        self._output = Throttle(self.pull_output)

    @property
    def part(self) -> Any:
        return self.place.get()

    @property
    def canvas(self) -> Canvas:
        """Made on first use. Two threads may come at once, and both get the same one."""
        if not self._canvases:
            self._canvases.append(self.session.new_canvas(lambda: engine().post(self._output)))
        return self._canvases[0]

    @property
    def has_canvas(self) -> bool:
        return bool(self._canvases)

    def touch(self) -> None:
        """Something that a render function can see has changed."""
        part, look = self.part, self._look()
        wanted = self.session.renderers.find(part, self.tool) or part.card or look.captions or look.display
        if wanted or is_visual(part.value) or getattr(part, "artifact", None) is not None:
            self.session.painter.add(self)

    def check_renderer(self) -> None:
        if self.session.renderers.find(self.part, self.tool) is not self._renderer:
            self.touch()

    def paint(self) -> None:
        """On the notebook's thread."""
        if self.stale and self.session.drawables.get(self.part.id) is self:
            self.stale = False
            part = self.part
            self._renderer = self.session.renderers.find(part, self.tool)
            engine().post(self._show, self.canvas.draw(part, self._renderer, self._look()))

    def pull_output(self) -> None:
        if self.has_canvas and (part := self.part).type == "tool-call":
            output, dropped = self.canvas.output()
            if output or part.output:
                self.place.set(part.but(output=output, output_dropped=dropped))

    def _look(self) -> Look:
        return self.tool.look if self.tool else _PLAIN

    def _show(self, card: Card | None) -> None:
        part = self.part
        self.place.set(part.but(card=card))
        if part.type == "data" or part.status != "running":
            self.session.publish()


class Painter:
    """Draws in batches. A slow render function gets fewer, so it can't crowd out the notebook."""

    def __init__(self, post: Callable[[Callable[[], None]], None]) -> None:
        self._stale: deque[Drawable] = deque()
        self._throttle = Throttle(lambda: post(self.flush), _INTERVAL)

    def add(self, drawable: Drawable) -> None:
        if not drawable.stale:
            drawable.stale = True
            self._stale.append(drawable)
            self._throttle()

    def flush(self) -> None:
        """On the notebook's thread."""
        if count := len(self._stale):
            started = time.perf_counter()
            for _ in range(count):
                if self._stale:  # A render function that saves its chat draws the rest itself.
                    self._stale.popleft().paint()
            self._throttle.interval = max(_INTERVAL, _IDLE_PER_BUSY * (time.perf_counter() - started))
