"""Sharing a docstring out between a tool and its parameters.

docstring-parser drops the text that it has no field for, and doesn't say where. So it only gets one
parameter's entry at a time, and whatever isn't such an entry stays as it was written.
"""

import inspect
import re
import textwrap
from collections.abc import Sequence, Set

_TITLE = r"(?:Keyword |Other )?(?:Args|Arguments|Parameters|Params)"
_SECTION = re.compile(
    # Indented lines or, failing that, one paragraph.
    rf"^(?P<google>{_TITLE}: *\n+)(?P<items>(?:\n* +.*\n)+|(?:.+\n)+)"
    # Up to the next underlined title.
    rf"|^(?P<numpy>{_TITLE} *\n-+ *\n+)(?P<rows>(?:(?!.+\n-{{3,}} *$).*\n)+)"
    r"|^(?P<field>[:@](?:param|parameter|arg|argument|key|keyword) .*\n(?:\n* +.*\n)*)",
    re.MULTILINE,
)
_ENTRY = re.compile(r"^( *)\S.*\n(?:\n*\1 +.*\n)*", re.MULTILINE)
_BULLET = re.compile(r"\A[-*] +")
_BARE_TYPE = re.compile(r"[\w.]+(\[.*\])?( \| [\w.]+(\[.*\])?)*")


def split_docstring(
    doc: str, parameters: Sequence[inspect.Parameter], hidden: Set[str]
) -> tuple[str, dict[str, str]]:
    """The tool's description, and those of `parameters`. What it says of `hidden` ones is dropped."""
    from docstring_parser import DocstringStyle, ParseError, parse

    is_typed = {parameter.name: parameter.annotation is not parameter.empty for parameter in parameters}
    notes: dict[str, list[str]] = {}

    def move(entry: str, style: DocstringStyle) -> str:
        """What is left of an entry: all of it or nothing."""
        text = _BULLET.sub("", textwrap.dedent(entry))
        alone = {
            DocstringStyle.GOOGLE: "Args:\n" + textwrap.indent(text, " "),
            DocstringStyle.NUMPYDOC: "Parameters\n----------\n" + text,
        }
        try:
            found = parse("\n" + alone.get(style, text), style).params
        except ParseError:
            return entry
        names = [name.strip(" `*") for name in found[0].arg_name.split(",")] if len(found) == 1 else []
        if not names or not all(name in is_typed or name in hidden for name in names):
            return entry
        kind, said, default = found[0].type_name, found[0].description or "", found[0].default
        for name in is_typed.keys() & names:
            # A hint already says what a bare type would, but not "{'a', 'b'}" or "int, in metres".
            extras = [kind] if kind and not (is_typed[name] and _BARE_TYPE.fullmatch(kind)) else []
            extras += [f"default {default}"] if default and default not in said else []
            notes.setdefault(name, []).append(f"{said} ({', '.join(extras)})" if extras else said)
        return ""

    def shorten(section: re.Match[str]) -> str:
        if field := section["field"]:
            return move(field, DocstringStyle.REST if field[0] == ":" else DocstringStyle.EPYDOC)
        style = DocstringStyle.GOOGLE if section["google"] else DocstringStyle.NUMPYDOC
        left = _ENTRY.sub(lambda entry: move(entry[0], style), section["items"] or section["rows"])
        return (section["google"] or section["numpy"]) + left if left.strip() else ""

    description = re.sub(r"\n{3,}", "\n\n", _SECTION.sub(shorten, doc + "\n"))
    return description.strip(), {name: " ".join(said).strip() for name, said in notes.items()}
