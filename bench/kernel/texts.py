"""What the models say. Every line is numbered, so that a lost one is noticed."""

import re
from collections.abc import Callable
from itertools import count

TOKEN = 4
"""Characters in a token."""
END = "ZQXJ"
"""An answer's last token."""
HISTORY_END = "JXQZ"


def section(n: int) -> str:
    return (
        f"Step {n} groups the rows by **species** and takes the mean of `body_mass`. Rows without a value "
        f"are left out, so the *counts* differ a little between islands, as the table for step {n} shows.\n\n"
        f"```python\ndef summary_{n}(frame):\n    groups = frame.groupby('species')  # step {n}\n"
        f"    return groups['body_mass'].mean() / {n + 1}\n```\n\n"
        f"The heaviest group in step {n} is also the one with the longest flippers, which suggests that "
        "one measure of size would do for both. A scatter plot would settle the matter.\n\n"
        f"| species | rows | mean {n} |\n|---|---|---|\n"
        f"| Adelie | {150 + n} | 3700.7 |\n| Gentoo | {120 + n} | 5076.0 |\n\n"
    )


def filled(unit: Callable[[int], str], length: int, head: str = "", foot: str = "") -> str:
    """As many whole units as fit in `length` characters, which end in END as a token of its own."""
    pieces, room = [head], length - len(head) - len(foot) - len(f"\n\nDone {END}")
    for piece in map(unit, count(1)):
        if len(piece) > room:
            break
        pieces.append(piece)
        room -= len(piece)
    return "".join(pieces) + foot + "\n\nDone" + (" and done" * room)[:room] + f" {END}"


def answer(tokens: int) -> str:
    return filled(section, tokens * TOKEN)


def history(messages: int) -> list[dict[str, str]]:
    """Short questions and 450-character answers, in OpenAI form."""
    thread = []
    for n in range(messages // 2):
        ending = HISTORY_END if n == messages // 2 - 1 else "more"
        prose, code, more = section(n).split("\n\n")[:3]
        text = f"{prose}\n\n{code}\n\n{more}"[: 450 - len(ending) - 1] + f" {ending}"
        thread += [
            {"role": "user", "content": f"What does step {n} do?"},
            {"role": "assistant", "content": text},
        ]
    return thread


def first_missing(markdown: str, shown: str) -> str | None:
    """The first line of `markdown` whose letters and digits `shown` lacks, in order."""
    page, position = re.sub(r"[\W_]", "", shown), 0
    for line in markdown.splitlines():
        # A fence's label is drawn in many ways, and TeX's commands aren't drawn at all.
        for piece in [] if line.startswith("```") else re.split(r"\$+[^$]+\$+", line):
            wanted = re.sub(r"[\W_]", "", piece)
            if (position := page.find(wanted, position)) < 0:
                return line[:200]
            position += len(wanted)
    return None
