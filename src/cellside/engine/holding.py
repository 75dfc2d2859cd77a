"""A chat holds the sources of its tools, so that a server stays up for as long as any chat needs it."""

from ..tools.sources import ToolSource
from ..tools.toolkit import Toolkit


def hold(held: list[ToolSource], toolkit: Toolkit | None) -> None:
    """Make `held` the toolkit's sources, its sub-agents' included. None lets them all go."""
    toolkits = [] if toolkit is None else toolkit.with_subagents()
    wanted = list(dict.fromkeys(source for kit in toolkits for source in kit.sources()))
    for source in wanted:
        if source not in held:
            source.acquire()
    for source in held:
        if source not in wanted:
            source.release()
    held[:] = wanted
