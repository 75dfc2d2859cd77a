"""Reading a model's Markdown, and writing it as HTML."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from . import safety

_MATHS = re.compile(
    r"\$\$(?P<block>[^`$]{1,4000})\$\$"
    r"|\\\[(?P<block2>[^`$]{1,4000}?)\\\]"
    r"|\\\((?P<inline>[^`$]{1,1000}?)\\\)"
    # "$5 and $10" is money: maths has no space inside its marks, and no digit after them.
    r"|\$(?P<inline2>[^\s`$](?:[^`$\n]{0,1000}[^\s`$\\])?)\$(?!\d)"
)
_LONGEST_HIGHLIGHTED = 20_000


def _maths(state: StateInline, silent: bool) -> bool:
    """Kept as its source, marks included. As Markdown, it would lose its backslashes and underscores."""
    if not (found := _MATHS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        assert found.lastgroup is not None
        token = state.push("maths", "", 0)
        token.content = found[found.lastgroup].strip()
        token.markup = "$$" if found.lastgroup.startswith("block") else "$"
        token.info = found[0]
    state.pos = found.end()
    return True


@cache
def parser() -> MarkdownIt:
    reader = MarkdownIt("js-default")  # Tables and strikethrough, and no raw HTML.
    reader.inline.ruler.before("escape", "maths", _maths)
    reader.validateLink = lambda url: True  # type: ignore[method-assign]  # Judged where it is written.

    def rule(name: str, draw: Any) -> None:
        reader.add_render_rule(name, lambda self, tokens, at, options, env: draw(tokens, at))

    rule("heading_open", lambda tokens, at: f'<{tokens[at].tag} class="{safety.UNLISTED}">')
    rule("link_open", _open_link)
    rule("image", lambda tokens, at: safety.image(str(tokens[at].attrs["src"]), tokens[at].content))
    rule("fence", lambda tokens, at: code(tokens[at].content, tokens[at].info))
    rule("table_open", lambda tokens, at: '<div class="ct-scroll"><table>')
    rule("table_close", lambda tokens, at: "</table></div>")
    rule("maths", _write_maths)
    reader.render("Builds *the* `rule` caches, which is not safe on two threads at once.")
    return reader


def _open_link(tokens: Sequence[Token], at: int) -> str:
    url = str(tokens[at].attrs["href"])
    return safety.link(url, "").removesuffix("</a>") if safety.is_link(url) else "<a>"


def _write_maths(tokens: Sequence[Token], at: int) -> str:
    kind = "ct-maths ct-block" if tokens[at].markup == "$$" else "ct-maths"
    return f'<code class="{kind}">{safety.text(tokens[at].info)}</code>'


def prose(markdown: str) -> str:
    return f'<div class="ct-prose">{parser().render(markdown)}</div>'


def code(source: str, language: str = "") -> str:
    source = source.removesuffix("\n")
    lexer = _lexer(language.strip().partition(" ")[0].lower()) if language else None
    if lexer is None or len(source) > _LONGEST_HIGHLIGHTED:
        return f"<pre><code>{safety.text(source)}</code></pre>"
    pieces = []
    for _, kind, piece in lexer.get_tokens_unprocessed(source + "\n"):
        style = _style(kind)
        pieces.append(
            f'<span class="ct-{style}">{safety.text(piece)}</span>' if style else safety.text(piece)
        )
    return f"<pre><code>{''.join(pieces)}</code></pre>"


def _lexer(language: str) -> Any:
    # A short list, since looking up an unknown name scans every installed plug-in.
    known = "python py json javascript js typescript ts bash sh shell sql r julia yaml toml html css c cpp"
    return _load_lexer(language) if language in known.split() else None


@cache
def _load_lexer(language: str) -> Any:
    from pygments.lexers import get_lexer_by_name  # type: ignore[import-untyped,unused-ignore]

    return get_lexer_by_name(language)


@cache
def _style(kind: tuple[str, ...]) -> str | None:
    styles = {"Keyword": "k", "Comment": "c", "String": "s", "Number": "n", "Function": "f", "Tag": "f"}
    return next((styles[name] for name in kind if name in styles), None)
