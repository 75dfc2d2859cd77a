"""A chat's place in its surroundings: which loop is the notebook's, and the widget once it is wanted."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from ..engine.loop import engine
from ..engine.session import Session
from ..models import Model
from ..tools.tool import Tool
from .cells import stop_on_rerun
from .kernel import current_kernel
from .redirect import current_sink
from .view import Settings, Viewer

if TYPE_CHECKING:
    from .link import Link


class Presence:
    """Used from the notebook's thread, but for `probe`."""

    def __init__(
        self,
        session: Session,
        settings: Settings,
        *,
        webmcp: bool | Callable[[Tool], bool],
        clear: Callable[[], None],
        set_model: Callable[[Model], None],
    ) -> None:
        self._session, self._webmcp, self._clear, self._set_model = session, webmcp, clear, set_model
        self.viewer = Viewer(session, settings, self._exposes)
        self._link: Link | None = None
        self.kernel = current_kernel()
        if kernel := self.kernel:
            session.home.adopt(kernel.loop)
            session.home.cell_runs = lambda: kernel.cell_runs
            stop_on_rerun(kernel, session)

    @property
    def widget(self) -> Any:
        self._session.check_open()
        if self._link is None:
            # ipywidgets takes a while to import, and a script never needs it.
            from .actions import Actions
            from .link import Link

            self.find_loop(required=False)
            self.settle()
            actions = Actions(
                self._session, clear=self._clear, set_model=self._set_model, exposes=self._exposes
            )
            self._link = Link(self._session, self.viewer, actions, self.kernel)
        return self._link.widget

    def find_loop(self, *, required: bool = True) -> None:
        """Outside a kernel, the user's code runs on the loop of whoever last started or awaited a run."""
        if self.kernel or engine().is_current:
            return
        home = self._session.home
        if current_sink() is not None and home.loop and home.loop.is_running():
            return  # A tool is calling, perhaps from a thread of its own.
        if loop := _running_loop():
            home.adopt(loop)
        elif required and not (home.loop and home.loop.is_running()):
            raise RuntimeError(
                "A chat needs a running event loop, where its tools can run. Outside a notebook, call it "
                "from an async function and start that with asyncio.run()."
            )

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        """Clicks get through while the caller awaits in here, and all is drawn by the time it goes on."""
        self.find_loop()
        with self.kernel.pumping() if self.kernel else contextlib.nullcontext():
            yield
        self.settle()

    def settle(self) -> None:
        """Draw what is due and tell observers, if this is the thread for it."""
        home = self._session.home.loop
        # With no loop running there is no such thread, so the caller's will do.
        if home and home.is_running() and _running_loop() is not home:
            return
        self._session.painter.flush()
        engine().call(lambda: None)  # The cards are in the thread once this returns.
        self._session.home.drain()

    async def probe(self) -> str | None:
        if self.kernel is None:
            return "there is no notebook to ask in"
        return await self._link.probe() if self._link else "the chat isn't displayed"

    def close(self) -> None:
        link, self._link = self._link, None
        if link:
            link.close()

    def _exposes(self, tool: Tool) -> bool:
        if not callable(self._webmcp):
            return self._webmcp and tool.enabled and tool.kind == "frontend"
        try:
            return tool.is_offered and tool.kind != "provider" and bool(self._webmcp(tool))
        except Exception as error:
            self._session.notices = {
                **self._session.notices,
                "webmcp": f"The webmcp filter raised {error!r}.",
            }
            return False


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
