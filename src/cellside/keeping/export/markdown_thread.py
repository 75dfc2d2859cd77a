"""Messages and wire nodes as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ...thread.base import JsonObject
from ...thread.messages import Message, ToolCall
from . import safety, wording
from .chart import chart_url
from .html_nodes import NODE_FAULTS
from .markdown_prose import blocks, bold, escaped, fenced, image, link, plain, quoted, rewritten, table

_MOST_LINES = 20


def document(messages: Sequence[Message], title: str) -> str:
    messages = wording.spoken(messages)
    pieces = [f"# {escaped(title)}", plain(wording.overview(messages))]
    for message in messages:
        pieces += [f"## {wording.speaker(message)}", *_message(message)]
    return blocks(pieces) + "\n"


def _message(message: Message) -> Iterator[str]:
    if unsent := wording.unsent(message):
        yield f"*{escaped(unsent)}*"
    for part in message.parts:
        if part.type == "text":
            yield plain(part.text) if message.role == "user" else rewritten(part.text)
        elif part.type == "reasoning":
            yield quoted(blocks(["*Reasoning*", rewritten(part.text)]))
        elif part.type == "tool-call":
            yield quoted(blocks(_call(part)))
        elif part.type == "data":
            yield _nodes(part.card.nodes if part.card else ()) or blocks(
                [bold(part.name), fenced(part.preview)]
            )
        elif part.type == "file":
            yield image(part.thumbnail, part.name) if part.thumbnail else ""
            yield f"Attached: {escaped(part.name)} ({wording.size(part.size)})"
    if sources := [link(p.url, escaped(p.title or p.url)) for p in message.parts if p.type == "source"]:
        yield f"Sources: {' · '.join(sources)}"
    if ending := wording.ending(message):
        yield f"*{escaped(ending.strip())}*"


def _call(call: ToolCall) -> Iterator[str]:
    card = call.card
    yield " · ".join(
        filter(
            None,
            [
                bold(call.name),
                escaped((card and card.title) or ""),
                wording.state(call),
                wording.duration(call),
            ],
        )
    )
    if arguments := wording.arguments(call):
        # Markdown can't fold, and a layout's arguments would bury what it drew.
        is_long = arguments.count("\n") > _MOST_LINES
        yield fenced(re.sub(r"\n *", " ", arguments) if is_long else arguments, "json")
    yield plain(wording.decision(call))
    for message in call.messages:
        yield quoted(blocks([bold(wording.speaker(message, nested=True)), *_message(message)]))
    yield _nodes(call.output.values())
    if card and card.nodes:
        yield _nodes(card.nodes)
    if (result := call.traceback or call.preview) and not (card and card.nodes and call.done):
        yield from ["Error:" if call.is_error else "Result:", fenced(result)]


def _nodes(nodes: Iterable[JsonObject]) -> str:
    return blocks(map(_guarded, nodes))


def _guarded(node: JsonObject) -> str:
    try:
        return _node(node)
    except NODE_FAULTS:
        return "*This part could not be drawn.*"


def _node(node: JsonObject) -> str:
    get, kind = node.get, node["$type"]
    match kind:
        case "Header":
            return bold(node["text"])
        case "Text" | "Caption" | "Badge" | "Placeholder" | "Alert":
            return blocks([bold(get("title")), plain(node["text"])])
        case "Markdown":
            return rewritten(node["text"])
        case "Code" | "Stream":
            return fenced(node["text"], get("language") or "")
        case "Display":
            return _display(node["media_type"], node["content"], get("alt", ""))
        case "Image":
            return image(node["src"], get("alt", ""))
        case "Fact":
            return _field(node["label"], f"{node['value']} {get('detail', '')}")
        case "Progress":
            return _field(get("label"), wording.progress(node))
        case "Button":
            return plain(f"[{node['label']}]")
        case "Divider":
            return "***"
        case "Table":
            rows = [[column["name"] for column in node["columns"]], *node["rows"]]
            cells = [["*null*" if cell is None else escaped(cell) for cell in row] for row in rows]
            sides = ["--:" if column.get("numeric") else "---" for column in node["columns"]]
            return blocks([bold(get("title")), table(cells, sides), plain(wording.table_note(node))])
        case "Chart":
            picture = image(chart_url(node), get("title") or f"{node['kind'].title()} chart")
            return blocks([bold(get("title")), picture, plain(get("note", ""))])
        case "Tabs":
            pages = zip(node["labels"], get("children", ()), strict=False)
            return blocks(blocks([bold(label), _guarded(page)]) for label, page in pages)
        case _ if kind in wording.CONTROLS:
            return _field(get("label"), wording.control_value(node))
    return blocks([bold(get("title")), plain(get("subtitle", "")), _nodes(get("children", ()))])


def _field(label: object, value: str) -> str:
    return f"{bold(label)}: {escaped(value.strip())}" if label else plain(value)


def _display(media_type: str, content: str, alt: str) -> str:
    if media_type.startswith("image/"):
        return image(safety.image_url(media_type, content), alt)
    if media_type == "text/html":
        # On one line, since Markdown would resume after a blank one.
        return "<div>" + safety.sanitised(content).replace("\r", "").replace("\n", "&#10;") + "</div>"
    return rewritten(content) if media_type == "text/markdown" else fenced(content)
