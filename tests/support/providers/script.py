"""What a loopback server is told to answer, whatever its wire format."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 100, 40, 20


@dataclass
class Call:
    name: str
    args: dict | str = field(default_factory=dict)
    """A string is streamed as it is, in the formats that stream arguments."""
    id: str | None = None
    index: int | None = None
    """Overrides the call's index on the OpenAI chat wire."""

    @property
    def args_text(self) -> str:
        return self.args if isinstance(self.args, str) else json.dumps(self.args)


@dataclass
class Search:
    """A web search that the provider ran itself, and the page that the answer cites."""

    query: str
    url: str = "https://example.org/penguins"
    title: str = "Penguins"


@dataclass
class Reply:
    text: str = ""
    calls: Sequence[Call] = ()
    reasoning: str = ""
    """Signed where the format signs it. The server then insists on getting the signature back."""
    search: Search | None = None
    finish: str | None = None
    """Either "length", or a reason in the provider's own words."""
    end: Literal["complete", "cut", "eof", "hold"] = "complete"
    """Before the finish: "cut" drops the socket, "eof" ends the body, "hold" waits for `release()`."""
    piece: int = 4
    """Characters in each streamed piece."""
    raw: Sequence[dict] | None = None
    """Wire events to send in place of the content."""

    def pieces(self, text: str) -> list[str]:
        return [text[start : start + self.piece] for start in range(0, len(text), self.piece)]


@dataclass
class Failure:
    """An HTTP error, in the provider's own envelope."""

    status: int
    message: str = "The scripted failure"
    retry_after: float | str | None = None
