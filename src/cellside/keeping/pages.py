"""Messages as the content of a notebook's output."""

from ..thread.base import JsonObject, encodable
from ..thread.messages import Message
from .pictures import Pictures

MOST_MESSAGES = 1000

Page = tuple[str, str]
"""HTML, and plain text."""


def bundle(page: Page) -> JsonObject:
    # Hosts typeset anything between two dollar signs, unless told not to.
    return {
        "text/html": f'<div class="cellside-transcript tex2jax_ignore mathjax_ignore">{page[0]}</div>',
        "text/plain": page[1],
    }


def whole(messages: tuple[Message, ...], pictures: Pictures) -> JsonObject:
    """For a chat that will not change again."""
    from .export.html_thread import styles

    start = max(0, len(messages) - MOST_MESSAGES)
    html, text = joined([omission(start), *(draw(pictures.of(m)) for m in messages[start:])])
    return bundle((f"<style>{styles('transcript.css')}</style>{html}", text))


def omission(count: int) -> Page:
    note = f"{count:,} earlier messages are left out here. chat.export() writes them all."
    return (f'<p class="ct-note">{note}</p>', note) if count else ("", "")


def joined(pages: list[Page]) -> Page:
    return "\n".join(html for html, _ in pages if html), "\n\n".join(text for _, text in pages if text)


def draw(message: Message) -> Page:
    from .export import html_thread, wording

    if message.role == "system":
        return "", ""
    lines = [
        part.text if part.type == "text" else f"[{part.name}: {wording.state(part)}]"
        for part in message.parts
        if part.type == "text" or part.type == "tool-call"
    ]
    text = f"{wording.speaker(message)}: " + "\n".join(lines)
    return encodable(html_thread.message_html(message)), encodable(text)
