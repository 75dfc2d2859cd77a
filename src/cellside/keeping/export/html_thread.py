"""Messages as HTML, for a page of their own or for a notebook's output."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import assert_never

from ...thread.messages import Message, Part, ToolCall
from . import safety, wording
from .html_nodes import nodes
from .prose import code, prose
from .safety import text

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


@cache
def styles(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def page(messages: Sequence[Message], title: str) -> str:
    messages = wording.spoken(messages)
    body = "\n".join(map(message_html, messages)) or '<p class="ct-note">There are no messages.</p>'
    return f"""<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>{text(title)}</title>
<style>
{styles("transcript.css")}{styles("page.css")}</style>
</head>
<body>
<main class="cellside-transcript">
<header><h1>{text(title)}</h1><div class="ct-note">{text(wording.overview(messages))}</div></header>
{body}
</main>
</body>
</html>
"""


def message_html(message: Message, nested: bool = False) -> str:
    kind = "user" if message.role == "user" else "by-hand" if message.by_hand else "assistant"
    pieces = [f'<div class="ct-speaker"><b>{wording.speaker(message, nested)}</b></div>']
    if unsent := wording.unsent(message):
        pieces.append(f'<div class="ct-note">{text(unsent)}</div>')
    pieces += (_part(part, kind == "user") for part in message.parts)
    if sources := [safety.link(p.url, p.title or p.url) for p in message.parts if p.type == "source"]:
        pieces.append(f'<div class="ct-note">Sources: {" · ".join(sources)}</div>')
    if ending := wording.ending(message):
        style = "ct-alert ct-danger" if message.error else "ct-note"
        pieces.append(f'<div class="{style}">{text(ending)}</div>')
    tag = "blockquote" if kind == "user" else "div"
    return f'<{tag} class="ct-message ct-{kind}">{"".join(pieces)}</{tag}>'


def _part(part: Part, typed: bool) -> str:
    match part.type:
        case "text" if typed:
            return '<div class="ct-text" dir="auto">' + text(part.text).replace("\n", "<br>") + "</div>"
        case "text":
            return prose(part.text)
        case "reasoning":
            return (
                f'<details class="ct-tab ct-muted"><summary>Reasoning</summary>{prose(part.text)}</details>'
            )
        case "tool-call":
            return _call(part)
        case "data":
            if part.card and part.card.nodes:
                return f'<div class="ct-col">{nodes(part.card.nodes)}</div>'
            return _section(part.name, code(part.preview))
        case "file":
            # Only what the view shows: an attachment can be 20 MB, and private.
            picture = safety.image(part.thumbnail, part.name) if part.thumbnail else ""
            name = f"{text(part.name)} · {wording.size(part.size)}"
            return f'<div class="ct-file">{picture}<div>{name}</div></div>'
        case "source" | "context":
            return ""
        case _:
            assert_never(part)


def _section(label: str, content: str) -> str:
    return f'<div><div class="ct-note">{text(label)}</div>{content}</div>'


def _call(call: ToolCall) -> str:
    state, card = wording.state(call), call.card
    printed = [node for node in call.output.values() if node["$type"] == "Stream"]
    # Anything visual shows without a click, in order with what was printed around it.
    shown = [] if len(printed) == len(call.output) else list(call.output.values())
    inside = []
    if arguments := wording.arguments(call):
        inside.append(_section("Arguments", code(arguments, "json")))
    if call.messages:
        inside.append(f'<div class="ct-nested">{"".join(message_html(m, True) for m in call.messages)}</div>')
    if printed and not shown:
        inside.append(_section("Output", nodes(printed)))
    if result := call.traceback or call.preview:
        inside.append(_section("Error" if call.is_error else "Result", code(result)))
    if card and card.error:
        inside.append(_section("The render function failed", code(card.error)))
    title = f"<b>{text(card.title)}</b>" if card and card.title else f"<code>{text(call.name)}</code>"
    status = " · ".join(filter(None, ["" if state == "done" else state, wording.duration(call)]))
    row = f'{title} <span class="ct-args">{text(wording.summary(call))}</span> <small>{status}</small>'
    body = f'<div class="ct-col">{"".join(inside)}</div>'
    html = f'<details class="ct-call ct-{state}"><summary>{row}</summary>{body}</details>'
    if decision := wording.decision(call):
        html += f'<div class="ct-note ct-aside">{text(decision)}</div>'
    if call.kind == "human" and call.done and not (card and card.nodes):
        html += f'<div class="ct-note ct-aside">Answered: {text(wording.answer(call))}</div>'
    if visual := [*shown, *(card.nodes if card else ())]:
        html += f'<div class="ct-col ct-shown">{nodes(visual)}</div>'
    return f"<div>{html}</div>"
