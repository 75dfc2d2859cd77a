"""Wire nodes as HTML. The tags alone carry the meaning, since GitHub and untrusted notebooks drop styles."""

from collections.abc import Iterable

from ...thread.base import JsonObject
from . import safety, wording
from .chart import chart_url
from .prose import code, prose
from .safety import text

NODE_FAULTS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""What a node from a damaged or foreign file can raise."""
_LONGEST_CELL = 50
_TONES = ("muted", "info", "success", "warning", "danger")


def nodes(items: Iterable[JsonObject]) -> str:
    return "".join(map(_guarded, items))


def _guarded(node: JsonObject) -> str:
    try:
        return _node(node)
    except NODE_FAULTS:
        return _note("This part could not be drawn.")


def _note(words: object) -> str:
    return f'<div class="ct-note">{text(words)}</div>' if words else ""


def _title(words: object) -> str:
    return f"<div><b>{text(words)}</b></div>" if words else ""


def _node(node: JsonObject) -> str:
    get, kind = node.get, node["$type"]
    tone = f" ct-{get('tone')}" if get("tone") in _TONES else ""
    match kind:
        case "Header":
            return f'<h4 class="{safety.UNLISTED}">{text(node["text"])}</h4>'
        case "Text":
            words = f"<b>{text(node['text'])}</b>" if get("bold") else text(node["text"])
            return f'<div class="ct-text{tone}">{words}</div>'
        case "Caption":
            return _note(node["text"])
        case "Placeholder":
            return f'<div class="ct-absent"><i>{text(node["text"])}</i></div>'
        case "Markdown":
            return prose(node["text"])
        case "Code":
            return code(node["text"], get("language") or "")
        case "Stream":
            return f'<pre class="{"ct-danger" if get("name") == "stderr" else ""}">{text(node["text"])}</pre>'
        case "Display":
            return _display(node)
        case "Image":
            return f"<div>{safety.image(node['src'], get('alt', ''))}</div>"
        case "Fact":
            value = f"<b>{text(node['value'])}</b>{_note(get('detail'))}"
            return f'<div class="ct-fact{tone}"><span>{text(node["label"])}</span> {value}</div>'
        case "Badge":
            return f'<span class="ct-badge{tone}">{text(node["text"])}</span> '
        case "Icon":
            return _note(get("label"))
        case "Alert":
            return (
                f'<div class="ct-alert{tone or " ct-info"}">{_title(get("title"))}{text(node["text"])}</div>'
            )
        case "Progress":
            return _field(get("label", ""), wording.progress(node))
        case "Divider":
            return "<hr>"
        case "Spacer":
            return '<span class="ct-spacer"></span>'
        case "Button":
            return f'<span class="ct-button">{text(node["label"])}</span> '
        case "Table":
            return _table(node)
        case "Chart":
            picture = safety.image(chart_url(node), get("title") or f"{node['kind'].title()} chart")
            return f'<div class="ct-chart">{_title(get("title"))}{picture}{_note(get("note"))}</div>'
        case "Tabs":
            pages = zip(node["labels"], get("children", ()), strict=False)
            return "".join(
                f'<details class="ct-tab"{"" if at else " open"}>'
                f"<summary>{text(label)}</summary>{_guarded(page)}</details>"
                for at, (label, page) in enumerate(pages)
            )
        case "Card" | "ListViewItem":
            heading = _title(get("title")) + _note(get("subtitle"))
            heading = heading and f"<div>{heading}</div>"
            return f'<div class="ct-col ct-{kind.lower()}">{heading}{nodes(get("children", ()))}</div>'
        case "Row" | "Carousel":
            return f'<div class="ct-row">{nodes(get("children", ()))}</div>'
        case "Col" | "Box" | "Form" | "ListView":
            return f'<div class="ct-col">{nodes(get("children", ()))}</div>'
        case _ if kind in wording.CONTROLS:
            return _field(get("label", ""), wording.control_value(node))
    raise ValueError(kind)


def _field(label: object, value: str) -> str:
    name = f"<span>{text(label)}</span> " if label else ""
    return f'<div class="ct-field">{name}<samp>{text(value)}</samp></div>'


def _display(node: JsonObject) -> str:
    media_type, content = node["media_type"], node["content"]
    if media_type.startswith("image/"):
        url = safety.image_url(media_type, content)
        return f'<div class="ct-figure">{safety.image(url, node.get("alt", ""), node.get("width"))}</div>'
    if media_type == "text/html":
        return f'<div class="ct-scroll">{safety.sanitised(content)}</div>'
    return prose(content) if media_type == "text/markdown" else code(content)


def _cell(value: object) -> str:
    if value is None:
        return '<i class="ct-muted">null</i>'
    if len(str(value)) <= _LONGEST_CELL:
        return text(value)
    return f'<div class="ct-clipped" title="{text(value)}">{text(value)}</div>'


def _table(node: JsonObject) -> str:
    sides = [' class="ct-number"' if column.get("numeric") else "" for column in node["columns"]]

    def row(tag: str, cells: Iterable[object]) -> str:
        tagged = (f"<{tag}{side}>{_cell(cell)}</{tag}>" for side, cell in zip(sides, cells, strict=True))
        return f"<tr>{''.join(tagged)}</tr>"

    head = row("th", (column["name"] for column in node["columns"]))
    body = "".join(row("td", cells) for cells in node["rows"])
    table = f'<div class="ct-scroll ct-data"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'
    return f"<div>{_title(node.get('title'))}{table}{_note(wording.table_note(node))}</div>"
