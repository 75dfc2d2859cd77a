"""What is left of a chat once its kernel is gone."""

import json

import pytest
from playwright.sync_api import expect

from cellside import Chat
from cellside.thread.file_writing import HEADER
from tests.support.jupyter import wait_for
from tests.support.lab import PANEL

CHAT = """
    import ipywidgets as w, matplotlib.pyplot as plt
    from cellside import Chat, ScriptedModel

    def plot():
        "Plot."
        return w.interactive(lambda bins=20: plt.hist([1, 2, 2, 3], bins=bins) and plt.show(), bins=(5, 80))

    model = ScriptedModel([{"tool": "plot"}, "It costs $5 or $10, **at most**.", "Second answer"])
    chat = Chat(model, tools=[plot]%s)
    %s
"""


def transcript(page):
    return page.locator(".cellside-transcript", has_text="at most")


def chat_once(notebook):
    notebook.send("Plot <b>it</b>")
    notebook.expect_reply("at most")
    expect(transcript(notebook.page).get_by_alt_text("Figure")).to_be_attached()


def reopen(notebook, name, saved, trusted):
    """Open a saved notebook in place of the current one, and start no kernel for it."""
    name = f"{name}-{notebook.name}"
    (notebook.server.folder / name).write_text(json.dumps(saved), encoding="utf-8")
    if trusted:
        notebook.server.api(f"contents/{name}/trust", "POST")
    notebook.page.evaluate(f"{PANEL}.dispose()")
    expect(transcript(notebook.page)).to_have_count(0)
    notebook.page.evaluate(
        "(args) => window.jupyterapp.commands.execute('docmanager:open', args).then(() => null)",
        {"path": name, "kernelPreference": {"shouldStart": False}},
    )


@pytest.mark.parametrize("shown", ["chat", "w.VBox([w.Label('Above'), chat.widget])"])
def test_the_transcript_is_hidden_behind_a_live_view_and_leaves_its_draft_alone(lab, page, shown):
    notebook = lab(CHAT % ("", shown), "await chat.ask('More');", "chat.close()")
    chat_once(notebook)
    expect(transcript(page)).to_be_hidden()

    notebook.composer.fill("Half a thought")
    notebook.run(1)
    expect(page.locator(".cellside-transcript", has_text="Second answer")).to_be_attached()
    expect(notebook.composer).to_have_value("Half a thought")

    notebook.run(2)
    expect(transcript(page).get_by_alt_text("Figure")).to_be_visible()


def test_the_transcript_is_readable_after_reopening_with_no_kernel(lab, page, server):
    notebook = lab(CHAT % ("", "chat"))
    chat_once(notebook)
    with_state = json.loads(notebook.save())
    server.end_kernels()
    bare = {**with_state, "metadata": {**with_state["metadata"]}}
    del bare["metadata"]["widgets"]
    on_github = "".join("".join(output["data"]["text/html"]) for output in bare["cells"][0]["outputs"])
    assert "<strong>at most</strong>" in on_github

    for name, saved in [("untrusted", bare), ("trusted", bare), ("with-state", with_state)]:
        # Trust goes by content, so the untrusted one comes first.
        reopen(notebook, name, saved, trusted=name != "untrusted")
        for words in ("It costs $5 or $10, at most.", "Plot <b>it</b>"):
            expect(page.get_by_text(words).locator("visible=true")).to_have_count(1)
        page.wait_for_function("document.querySelector('.cellside-transcript img').naturalWidth > 100")
        assert page.locator(".cellside-transcript style").count() == (name != "untrusted")
        expect(page.get_by_text("Loading widget")).to_be_hidden()
    assert server.api("kernels") == []


@pytest.mark.parametrize("turns", [1, 200])
def test_the_saved_transcript_is_current_before_and_after_a_reload(lab, page, turns):
    notebook = lab(
        f"""
        from cellside import Chat, ScriptedModel
        old = [dict(role="user", content="Old"), dict(role="assistant", content="# Title\\n" + "word " * 80)]
        model = ScriptedModel(["First answer", "Unsaved answer", "Second answer", "Third answer"])
        chat = Chat(model, messages=old * {turns})
        chat
        """,
        "await chat.ask('Go on')\nchat.close()",
    )

    def saved():
        outputs = json.loads(notebook.save())["cells"][0]["outputs"]
        return "".join("".join(output["data"]["text/html"]) for output in outputs)

    notebook.send("Go on")
    wait_for(lambda: "First answer" in saved())
    headings = page.evaluate(f"{PANEL}.content.widgets[0].getHeadings()")
    assert [heading["skip"] for heading in headings] == [True] * turns  # For the table of contents.

    notebook.send("Go on")
    notebook.expect_reply("Unsaved answer")
    page.reload()
    notebook.wait_until_ready()
    wait_for(lambda: "Unsaved answer" in saved())

    page.evaluate(f"""{PANEL}.sessionContext.session.kernel.iopubMessage.connect((_, {{ content }}) => {{
        window.arrived ||= content.data?.["text/html"]?.includes("Second answer");
    }})""")
    notebook.send("Go on")
    page.wait_for_function("window.arrived")
    # A long one stays out of the page until it is needed, but counts as an unsaved change.
    assert page.locator(".cellside-transcript", has_text="Second answer").count() == (turns == 1)
    assert page.evaluate(f"{PANEL}.model.dirty")
    assert (text := saved()).count("Title") == turns and "Second answer" in text

    notebook.run(1)
    expect(page.locator(".cellside-transcript", has_text="Third answer")).to_be_visible()


def test_a_restarted_kernel_resumes_the_file_with_pictures(lab, page):
    notebook = lab(CHAT % (", path='resumed.jsonl'", "chat"))
    chat_once(notebook)
    notebook.run(0)  # Takes the file over.
    notebook.expect_reply("at most")
    notebook.restart()
    notebook.wait_until_ready()
    notebook.run(0)
    notebook.expect_reply("at most")
    expect(notebook.call("plot", "complete").get_by_alt_text("Figure")).to_be_visible()
    expect(notebook.call("plot").get_by_role("slider")).to_be_disabled()

    (path := notebook.server.folder / "resumed.jsonl").write_bytes(path.read_bytes() + b"\n")
    notebook.send("More")
    expect(notebook.chat).to_contain_text("This chat is not being saved")


def test_a_strangers_file_runs_no_script_and_loads_nothing(lab, page, server, tmp_path):
    remote = f"{server.url}/static/remote.png"
    html = f"<p>Drawn</p><script>top.ran = 1</script><img src='{remote}' onerror='top.ran = 1'>"
    svg = f"<svg xmlns='http://www.w3.org/2000/svg' onload='top.ran = 1'><image href='{remote}'/></svg>"
    nodes = [
        {"$type": "Display", "media_type": "text/html", "content": html},
        {"$type": "Display", "media_type": "image/svg+xml", "content": svg},
        {"$type": "Image", "src": remote},
    ]
    parts = [
        {"type": "tool-call", "id": "c", "name": "f", "status": "complete", "card": {"nodes": nodes}},
        {"type": "text", "text": f"{html}\n\n![a]({remote}) The end"},
    ]
    record = {"type": "message", "message": {"id": "a", "role": "assistant", "parts": parts}}
    (path := server.folder / "stranger.jsonl").write_bytes(HEADER + json.dumps(record).encode())
    (chat := Chat(path=path)).export(exported := tmp_path / "stranger.html")
    chat.close()
    answered = []
    page.on("response", lambda response: answered.append(response.url))

    notebook = lab("from cellside import Chat\nChat(path='stranger.jsonl')")
    notebook.expect_reply("The end")
    expect(page.frame_locator(".cellside iframe").get_by_text("Drawn")).to_be_visible()
    expect(page.locator(".cellside-transcript", has_text="The end")).to_be_attached()
    page.wait_for_function("[...document.images].every((image) => image.complete)")
    assert page.evaluate("window.ran") is None

    notebook.save()
    page.goto(exported.as_uri())
    expect(page.get_by_text("Drawn", exact=True)).to_be_visible()
    assert page.evaluate("window.ran") is None
    assert remote not in answered
