"""The transcript after a run with no browser, as nbclient and papermill make it."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import HTMLExporter

START = """
import ipywidgets
from cellside import Chat

async def echo(request):
    yield f"**Re** {request.messages[-1]['content']}"
"""
CELLS = {
    "start": START,
    "alone": "chat = Chat(echo, messages=[{'role': 'user', 'content': 'From before'}]); chat",
    "later": "await chat.ask('<b>one</b>'); await chat.ask('two');",
    "boxed": "boxed = Chat(echo); await boxed.ask('three'); ipywidgets.VBox([boxed.widget])",
    "not shown": "hidden = Chat(echo); box = ipywidgets.HBox([hidden.widget]); await hidden.ask('four');",
    "shown later": "display(box)",
    "closed": "done = Chat(echo); await done.ask('five'); done.close(); done",
    "cleared": "gone = Chat(echo); display(gone); await gone.ask('six');",
    "clearing": "gone.clear()",
    "long": "Chat(echo, messages=[{'role': 'user', 'content': f'Number {n}.'} for n in range(1005)])",
}


@pytest.fixture(scope="module")
def notebook():
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS.values()]
    return NotebookClient(nbformat.v4.new_notebook(cells=cells), store_widget_state=False).execute()


def kept(notebook, name, kind="text/html"):
    return "".join(output.data.get(kind, "") for output in notebook.cells[list(CELLS).index(name)].outputs)


def test_turns_from_later_cells_are_in_the_chats_own_cell(notebook):
    html = kept(notebook, "alone")
    assert html.index("From before") < html.index("&lt;b&gt;one") < html.index("<strong>Re</strong> two")
    assert html.count("From before") == 1 and "<b>one" not in html
    assert "Assistant: **Re** two" in kept(notebook, "alone", "text/plain")


def test_a_chat_in_a_box_leaves_its_transcript_where_the_box_is_shown(notebook):
    assert "</strong> three" in kept(notebook, "boxed")
    assert "</strong> four" in kept(notebook, "shown later")
    assert kept(notebook, "not shown") == ""


def test_a_closed_chat_displays_its_transcript(notebook):
    assert "</strong> five" in kept(notebook, "closed")


def test_clear_takes_the_messages_out_of_the_notebook(notebook):
    assert "cellside-transcript" in (html := kept(notebook, "cleared")) and "six" not in html


def test_a_very_long_thread_keeps_its_end_and_says_so(notebook):
    html = kept(notebook, "long")
    assert "5 earlier messages are left out" in html and "Number 4." not in html
    assert "Number 5." in html and "Number 1004." in html


def test_nbconvert_shows_it(notebook):
    assert "<strong>Re</strong> two" in HTMLExporter().from_notebook_node(notebook)[0]


def test_the_lesson_runs_with_no_key():
    folder = Path(__file__).parents[2] / "notebooks"
    lesson = nbformat.read(folder / "how-tool-calling-works.ipynb", 4)
    NotebookClient(lesson, resources={"metadata": {"path": folder}}, store_widget_state=False).execute()
    shown = "".join(
        o.get("data", {}).get("text/html", "") for c in lesson.cells for o in c.get("outputs", ())
    )
    assert "ct-call ct-failed" in shown and "Ada now has a copy" in shown
    assert "no turn left" not in shown
