import base64
import json
import shutil
from datetime import date
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from IPython.display import HTML, Markdown
from markdown_it import MarkdownIt

from cellside import ModelError, human_tool, tool, ui
from cellside.engine.inspection import inspect_message
from cellside.keeping.export.chart import chart_url
from cellside.models import ReasoningDelta, Source
from cellside.thread.file_writing import HEADER
from cellside.ui.wire import draw
from tests.keeping.common import VERSION_1
from tests.support.chats import opened, scripted, use
from tests.support.providers import Call, Failure, OpenAIChatServer, Reply
from tests.support.providers.base import KEY

FORMATS = pytest.mark.parametrize("suffix", [".html", ".md"])
MARKUP = '<script>run()</script><img src="https://example.org/a.png" onerror="run()">'
UNRULY = f'"> {MARKUP} ![a](https://example.org/b.png) [b](javascript:run()) | \n\n```\n\r{MARKUP}'


class Page(HTMLParser):
    """An export as a browser gets it. Markdown goes through a renderer that lets raw HTML pass."""

    def __init__(self, chat, path):
        super().__init__()
        self.text, self.tags = "", []
        chat.export(path)
        self.source = path.read_text(encoding="utf-8")
        lax = MarkdownIt("commonmark").enable(["table", "strikethrough"])
        lax.validateLink = lambda url: True
        self.feed(self.source if path.suffix == ".html" else lax.render(self.source))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]

    def assert_inert(self):
        for tag, attributes in self.tags:
            assert tag not in ("script", "iframe", "object", "embed", "link", "form", "svg", "base"), (
                self.source
            )
            assert not [name for name in attributes if name.startswith(("on", "data-"))], self.source
            assert attributes.get("src", "data:image/").startswith("data:image/"), self.source
            assert attributes.get("href", "http").lower().startswith(("http", "mailto:")), self.source
            assert "url(" not in attributes.get("style", "")


@FORMATS
def test_an_export_holds_the_shown_branch(path, suffix):
    shutil.copy(VERSION_1, path)
    page = Page(opened(path=path), path.with_suffix(suffix))
    expected = ["Weather in Tromsø?", "notes.txt", "asking", "3 °C", "Checked.", "Allowed.", "Interrupted."]
    assert [words for words in [*expected, "150 tokens"] if words not in page.text] == []
    assert [words for words in ["No idea.", "Be brief.", "Bring a coat"] if words in page.source] == []


@FORMATS
async def test_text_stays_text_wherever_it_came_from(path, suffix):
    def show(text: str):
        """Show."""
        print(text)
        leaves = [kind(text) for kind in (ui.Text, ui.Header, ui.Markdown, ui.Code, ui.Alert, ui.Badge)]
        data = {text: [text], "y": [1]}
        return [
            ui.Card(*leaves, ui.Fact(text, text), ui.Button(text), title=text, subtitle=text),
            ui.Table(data, title=text),
            ui.Chart(data, x=text, y="y", title=text),
            ui.Image("https://example.org/c.png", text),
            Markdown(text),
            HTML(f'<p data-commandlinker-command="x" style="background:url(//example.org)">Kept</p>{MARKUP}'),
        ]

    calls = [use("show", text=UNRULY), use(UNRULY, **{UNRULY: UNRULY})]
    turn = [ReasoningDelta(UNRULY), UNRULY, Source("javascript:run()", UNRULY), *calls]
    chat = scripted(turn, "The **end**", tools=[show])
    assert (await chat.ask(UNRULY)).tool_calls[0].done
    page = Page(chat, path.with_suffix(suffix))
    page.assert_inert()
    assert page.text.count(MARKUP) > 20 and "Kept" in page.text and "could not be drawn" not in page.text
    assert "The end" in page.text  # The code block that the model left open has been closed.


PIECES = [
    *"`$\\!|[]()<>*_#-:\n\r ~",
    "```",
    "\n\n",
    "    ",
    "$$",
    "\\(",
    "\\)",
    "1. ",
    "- ",
    "> ",
    "a",
    "&lt;",
]
PIECES += [
    "<script>",
    "<img src=x>",
    "![a](http://a/b)",
    "](javascript:a)",
    "[a]: http://a",
    "\n-|-\n",
    "[](a)",
]


@settings(max_examples=400, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join).filter(str.strip))
def test_no_markdown_gets_markup_into_a_markdown_export(path, text):
    chat = opened(messages=[{"role": role, "content": text} for role in ("user", "assistant")] * 2)
    page = Page(chat, path.with_suffix(".md"))
    page.assert_inert()
    assert len(page.all("h2")) == 4, page.source


@FORMATS
def test_a_models_markdown_keeps_its_structure(path, suffix):
    text = (
        "*a* **b** ~~c~~ `d` [e](https://example.org) $x_1 * y_2 * z$ for $5\n\n"
        "1. one\n   - two\n2. three\n\n> quote\n\n| h |\n|--:|\n| `a\\|b` |\n\n```python\nif x < 1: pass\n```"
    )
    page = Page(opened(messages=[{"role": "assistant", "content": text}]), path.with_suffix(suffix))
    tags = "em strong s code a ol ul blockquote table pre"
    assert [tag for tag in tags.split() if not page.all(tag)] == []
    assert len(page.all("li")) == 3
    assert [
        words for words in ["x_1 * y_2 * z", "for $5", "a|b", "if x < 1: pass"] if words not in page.text
    ] == []


@pytest.mark.parametrize("kind", ["bar", "line", "area", "sparkline", "scatter", "histogram"])
@pytest.mark.parametrize("values", [[3, -1, None, 2], [5], [0, 0], [1e-9, 1e12]])
async def test_each_kind_of_chart_becomes_an_image(path, kind, values):
    columns = {"x": "y"} if kind == "histogram" else {"x": "x", "y": "y"}
    chart = ui.Chart({"x": list(range(len(values))), "y": values}, kind=kind, **columns)
    chat = opened(tools=[tool(lambda: chart, name="chart")])
    await chat.call("chart")
    [image] = Page(chat, path.with_suffix(".html")).all("img")
    svg = ElementTree.fromstring(base64.b64decode(image["src"].partition(",")[2]))
    assert any("#2f83dc" in mark.attrib.values() for mark in svg)


@FORMATS
def test_malformed_nodes_from_a_strangers_file_cost_only_themselves(path, suffix):
    nodes = [
        {"$type": "Table", "columns": 5},
        {"$type": "Chart", "kind": MARKUP, "series": [{"name": "", "x": [MARKUP], "y": [1]}]},
        {"$type": "Display", "media_type": f'image/png">{MARKUP}', "content": MARKUP, "width": MARKUP},
        {"$type": "Text", "text": "Still here", "tone": f'">{MARKUP}'},
    ]
    call = {"type": "tool-call", "id": "c", "name": "f", "status": "complete", "card": {"nodes": nodes}}
    record = {"type": "message", "message": {"id": "a", "role": "assistant", "parts": [call]}}
    path.write_bytes(HEADER + json.dumps(record).encode())
    page = Page(opened(path=path), path.with_suffix(suffix))
    page.assert_inert()
    assert page.text.count("could not be drawn") == 2 and "Still here" in page.text


def test_an_unknown_kind_of_file_is_refused(path):
    with pytest.raises(ValueError, match=r"must end in \.html or \.md"):
        opened().export(path)
    assert not path.exists()


async def test_a_key_is_in_no_file_export_or_inspector_view(path, tmp_path):
    with OpenAIChatServer(Reply(calls=[Call("clock")]), "Noon", Failure(401, f"Bad key {KEY}")) as server:
        chat = opened(server.model, options=server.options, tools=[tool(lambda: 12, name="clock")], path=path)
        await chat.ask("Time?")
        with pytest.raises(ModelError):
            await chat.ask("Again?")
    chat.save(tmp_path / "copy.jsonl")
    chat.export(tmp_path / "talk.html")
    chat.export(tmp_path / "talk.md")
    written = [file.read_text(encoding="utf-8") for file in tmp_path.glob("[!.]*")]
    written.append(repr([inspect_message(chat.messages[:end]) for end in (2, 4)]))
    assert [("Noon" in text, KEY in text) for text in written] == [(True, False)] * 5


@pytest.mark.parametrize(
    ("xs", "ticks"),
    [
        ([2024, 2025], ["2024", "2025"]),
        ([date(2024, 1, 1), date(2024, 12, 1)], [f"2024-{month:02}" for month in range(1, 12, 2)]),
        ([date(2020, 6, 1), date(2025, 6, 1)], [str(year) for year in range(2021, 2026)]),
        ([date(2024, 1, 1), date(2024, 1, 5)], [f"2024-01-0{day}" for day in range(1, 6)]),
    ],
)
def test_an_exported_axis_has_round_ticks(xs, ticks):
    (node,) = draw(ui.Chart({"x": xs, "y": [0, 1]}, kind="line"), list).nodes
    svg = ElementTree.fromstring(base64.b64decode(chart_url(node).partition(",")[2]))
    assert [label.text for label in svg.iter() if (label.text or "").startswith("20")] == ticks


@FORMATS
async def test_a_declined_form_is_no_failure(suffix, tmp_path):
    @human_tool
    def age() -> int: ...

    chat = scripted(use("age"), "Fine", tools=[age])
    chat.send("Go")
    await chat.wait()
    chat.pending[0].decline()
    await chat.wait()
    text = Page(chat, tmp_path / f"talk{suffix}").text
    assert "declined" in text.replace("The user declined to answer", "")


@FORMATS
async def test_a_decision_and_a_gap_read_as_words(suffix, tmp_path):
    @tool(needs_approval=True)
    def totals():
        return ui.Table([{"region": None, "sum": 3}])

    chat = scripted(use("totals"), "Done", tools=[totals])
    chat.send("Go")
    await chat.wait()
    (call,) = chat.pending
    call.respond_to_approval(option_id=call.approval.options[0].id)
    await chat.wait()
    text = Page(chat, tmp_path / f"talk{suffix}").text
    assert text.count("Allow") == 1 and "null" in text
    with pytest.raises(ValueError, match=r"use export\(\)"):
        chat.save(tmp_path / f"other{suffix}")


@FORMATS
def test_pasted_code_keeps_its_indentation(path, suffix):
    code = "def f():\n    return 1"
    page = Page(opened(messages=[{"role": "user", "content": code}]), path.with_suffix(suffix))
    assert "    return 1" in page.text


def test_what_only_looks_like_maths_keeps_its_marks(path):
    page = Page(opened(messages=[{"role": "assistant", "content": "$HOME/$USER"}]), path.with_suffix(".html"))
    assert "$HOME/$USER" in page.text


@FORMATS
def test_emphasis_hundreds_deep_does_not_fail_the_export(path, suffix):
    reply = "*" * 1000 + "deep" + "*" * 1000
    assert (
        "deep"
        in Page(opened(messages=[{"role": "assistant", "content": reply}]), path.with_suffix(suffix)).text
    )


def test_a_charts_labels_are_valid_xml_and_tell_ticks_apart():
    def labels(chart):
        (node,) = draw(chart, pytest.fail).nodes
        svg = ElementTree.fromstring(base64.b64decode(chart_url(node).partition(",")[2]))
        return [label.text for label in svg.iter() if label.text]

    assert "ab" in labels(ui.Chart([("a\x1bb", 1)]))
    assert "1700000000002" in labels(ui.Chart([(1_700_000_000_000 + n, n) for n in range(5)], kind="line"))
