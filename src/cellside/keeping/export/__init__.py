"""A branch as a document that needs no kernel, runs no script and loads nothing."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...thread.messages import Message


def exporter_for(path: Path) -> Callable[[Sequence[Message], str], str]:
    """A function from messages and a title to the text of the file."""
    if path.suffix.lower() in (".html", ".htm"):
        from .html_thread import page

        return page
    if path.suffix.lower() in (".md", ".markdown"):
        from .markdown_thread import document

        return document
    raise ValueError(
        f"{path.name} can't be exported to: the name must end in .html or .md. For a thread file, use save()."
    )
