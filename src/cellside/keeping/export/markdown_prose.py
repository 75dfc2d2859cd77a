"""Writing Markdown in which text stays text, whichever program shows it.

A model's Markdown is parsed and written again. That escapes its raw HTML, turns its remote images into
links, and closes a code block that it left open.
"""

import re
from collections.abc import Iterable
from urllib.parse import quote

from markdown_it.tree import SyntaxTreeNode

from . import safety
from .prose import parser

_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|!\Z|#(?=#*\s*\Z)")
_BLOCK_START = re.compile(r"^([ \t]*)(?:([#>+=-])|(\d+)([.)]))", re.MULTILINE)
_INDENTED = re.compile(r"(?:^|[\r\n])(?: {2,}| *\t)[ \t]*\S")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_MARKS = {"em": "*", "strong": "**", "s": "~~"}
_ALIGNMENTS = {"text-align:left": ":--", "text-align:center": ":-:", "text-align:right": "--:"}


def escaped(words: object) -> str:
    """On one line."""
    line = _ENTITY.sub("&amp;", re.sub(r"[\r\n]+", " ", str(words))).replace("<", "&lt;")
    return _SPECIAL.sub(lambda found: f"\\{found[0]}", line)


def _unblocked(lines: str) -> str:
    return _BLOCK_START.sub(lambda m: f"{m[1]}\\{m[2]}" if m[2] else f"{m[1]}{m[3]}\\{m[4]}", lines)


def plain(words: object) -> str:
    """With its line breaks. Markdown would drop indentation, so text that has any is fenced."""
    if _INDENTED.search(text := str(words).strip("\r\n").rstrip()):
        return fenced(text)
    return _unblocked("  \n".join(escaped(line.strip()) for line in text.splitlines()))


def bold(words: object) -> str:
    return f"**{escaped(str(words).strip())}**" if words else ""


def fenced(source: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    name = re.match(r"[\w+#-]*", language.strip())
    # With one kind of line end, so that every line gets the prefix of a quote or list around it.
    body = re.sub(r"\r\n?", "\n", source).removesuffix("\n")
    return f"{fence}{name[0] if name else ''}\n{body}\n{fence}"


def link(url: str, label: str) -> str:
    """`label` is Markdown already."""
    return f"[{label}]({quote(url, safe=':/?#@!&+,;=%')})" if safety.is_link(url) else label


def image(url: str, alt: str) -> str:
    if safety.is_inline_image(url):
        return f"![{escaped(alt)}]({url})"
    return link(url, escaped(f"Image: {alt}" if alt else "Image"))


def table(rows: list[list[str]], alignments: list[str]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], alignments, *rows[1:]])


def quoted(markdown: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in markdown.split("\n"))


def blocks(pieces: Iterable[str]) -> str:
    return "\n\n".join(filter(None, pieces))


def rewritten(markdown: str) -> str:
    try:
        return blocks(map(_block, SyntaxTreeNode(parser().parse(markdown)).children))
    except RecursionError:  # A model that is stuck can nest emphasis hundreds deep.
        return fenced(markdown)


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "heading":
            # Below the speakers' headings, so that a reply can't pass for a turn of the user's.
            return f"{'#' * min(6, int(node.tag[1]) + 2)} " + _inline(node).replace("\n", " ")
        case "fence" | "code_block":
            return fenced(node.content, node.info)
        case "hr":
            return "***"
        case "blockquote":
            return quoted(blocks(map(_block, node.children)))
        case "bullet_list" | "ordered_list":
            return _list(node)
        case "table":
            rows = [row.children for section in node.children for row in section.children]
            cells = [[_inline(cell, in_table=True) for cell in row] for row in rows]
            return table(cells, [_ALIGNMENTS.get(str(cell.attrs.get("style")), "---") for cell in rows[0]])
    return _unblocked(re.sub(r"(?m)^[ \t]+", "", _inline(node)))


def _list(node: SyntaxTreeNode) -> str:
    items = []
    tight = all(
        child.hidden for item in node.children for child in item.children if child.type == "paragraph"
    )
    gap = "\n" if tight else "\n\n"
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        mark = f"{min(number, 999_999_999)}{node.markup} " if node.type == "ordered_list" else "- "
        content = ""
        for child in item.children:
            # Only a plain bullet can follow a line directly and still start a block of its own.
            follows = child.type == "bullet_list" and child.children[0].children
            content += (gap if follows else "\n\n") * bool(content) + _block(child)
        items.append(mark + content.replace("\n", "\n" + " " * len(mark)))
    return gap.join(items)


def _inline(parent: SyntaxTreeNode, in_table: bool = False) -> str:
    pieces: list[str] = []
    for node in parent.children:
        piece = _span(node, in_table)
        if pieces and pieces[-1].endswith("`") and piece.startswith("`"):
            pieces.append(" ")  # Two code spans that touch would pair their marks differently.
        pieces += [piece] if piece else []
    return "".join(pieces)


def _span(node: SyntaxTreeNode, in_table: bool) -> str:
    match node.type:
        case "text":
            return escaped(node.content)
        case "softbreak":
            return "\n"
        case "hardbreak":
            return "  \n"
        case "code_inline":
            content = node.content.replace("|", "\\|") if in_table else node.content
            if "<" in content and "|" in content and not in_table:
                return escaped(content)  # Some programs would find a table here, and cut the span in two.
            marks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", content))])
            return f"{marks} {content} {marks}" if "`" in content else f"{marks}{content}{marks}"
        case "maths":
            # A program without maths reads this as Markdown, so it must hold no tag and no link.
            source = (
                " ".join(node.content.split()).replace("<", "\\lt ").replace("](", "] (").replace("]:", "] :")
            )
            source = source.replace("|", "\\vert ") if in_table else source
            return f"{node.markup}{source.strip()}{node.markup}"
        case "image":
            return image(str(node.attrs["src"]), node.content)
        case "link":
            return link(str(node.attrs["href"]), _inline(node, in_table))
    mark = _MARKS.get(node.type, "")
    return f"{mark}{_inline(node, in_table)}{mark}"
