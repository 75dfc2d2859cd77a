"""MCP servers and their apps, in JupyterLab."""

import http.server
import json
import re
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.mcp.launch import EVERYTHING, EXAMPLE_APP, TOOLBOX, UNRULY, running, started
from tests.support.jupyter import wait_for

IMPORTS = "from cellside import Chat, ScriptedModel, mcp_server\n"
NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def app_in(card):
    """The app's own frame, which is inside the one that holds its policy."""
    return card.frame_locator("iframe").frame_locator("iframe")


def wait_in(app, condition, arg=None):
    # A frame that is out of view gets no animation frames, which is how Playwright polls.
    app.wait_for_function(condition, arg=arg, polling=50)


def chunks_asked_for(page):
    names = []

    def note(frame):
        text = frame.decode(errors="replace") if isinstance(frame, bytes) else frame
        names.extend(re.findall(r'"load-chunk","name":"(\w+)"', text))

    page.on("websocket", lambda socket: socket.on("framesent", note))
    return names


class Site(http.server.ThreadingHTTPServer):
    """A web server of the test's own, which notes what it is asked for."""

    def __init__(self):
        self.paths = paths = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                paths.append(self.path)
                self.send_response(200)
                self.send_header("Access-Control-Allow-Origin", "*")
                self.send_header("Content-Type", "text/plain")
                self.end_headers()
                self.wfile.write(b"Hello")

            def log_message(self, *args):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


@pytest.fixture
def sites():
    with Site() as declared, Site() as other:
        yield declared, other
        declared.shutdown()
        other.shutdown()


def test_the_official_example_app_calls_its_server_and_only_then_is_the_bridge_loaded(lab, page):
    chunks = chunks_asked_for(page)
    notebook = lab(
        IMPORTS
        + f"""
turns = [{{"tool": "get-tiny-image"}}, "A logo", {{"tool": "get-time"}}, "The time"]
tools = [mcp_server({EXAMPLE_APP}, name="clock"), mcp_server({EVERYTHING}, needs_approval=False)]
chat = Chat(ScriptedModel(turns), tools=[*tools, mcp_server("no-such-program")], height=760)
chat"""
    )
    notebook.send("Draw")
    notebook.expect_reply("A logo")
    expect(notebook.call("get-tiny-image").locator("img")).to_be_visible()
    expect(notebook.chat.get_by_role("alert")).to_contain_text("there is no command 'no-such-program'")
    expect(notebook.chat.locator('.cs-source[data-state="ready"]')).to_have_count(2)
    assert "bridge" not in chunks

    notebook.send("What time is it?")
    notebook.button("Allow").click()
    app = app_in(notebook.call("get-time").first)
    times = (
        "[c.result['time'] for m in chat.messages for c in m.tool_calls if c.done and c.name == 'get-time']"
    )
    notebook.expect_reply("The time")
    [first] = notebook.evaluate(times)
    expect(app.locator("#server-time")).to_have_text(first)
    app.get_by_role("button", name="Get Server Time").click()
    notebook.button("Allow").click()
    expect(app.locator("#server-time")).not_to_have_text(first)
    expect(app.locator("#server-time")).to_have_text(notebook.evaluate(times)[1])
    assert chunks.count("bridge") == 1

    notebook.reload()
    expect(app.locator("#server-time")).to_have_text(first)
    assert notebook.errors == []


def open_board(lab, declared="", gates="{'board': False, 'history': False}"):
    notebook = lab(
        IMPORTS
        + f"""
box = mcp_server({TOOLBOX}, env={{"DECLARED": {declared!r}}}, needs_approval={gates})
other = mcp_server({EVERYTHING}, needs_approval=False)
turns = [{{"tool": "board", "args": {{"topic": "chess"}}}}, "Shown", "Noted"]
chat = Chat(ScriptedModel(turns), tools=[box, other], height=760)
chat.send("Go")
chat""",
        "ran = (await chat.call('history')).result",
    )
    body = app_in(notebook.call("board").first).locator("body")
    expect(body).to_contain_text("Board", timeout=90_000)
    app = body.element_handle().owner_frame()
    wait_in(app, "heard.some(([name]) => name === 'tool-result')")
    return notebook, app


def test_an_app_stays_inside_its_limits(lab, page, sites):
    declared, other = sites
    notebook, app = open_board(lab, declared.url)

    for reach in ["top.document.title", "parent.document.title", "document.cookie", "top.jupyterapp"]:
        outcome = app.evaluate(f"() => {{ try {{ return String({reach}) }} catch (e) {{ return e.name }} }}")
        assert outcome == "SecurityError"

    fetch = "(url) => fetch(url).then((reply) => reply.text(), (error) => error.name)"
    assert app.evaluate(fetch, declared.url) == "Hello"
    assert app.evaluate(fetch, other.url) == "TypeError"
    image = "(src) => new Promise((onerror) => Object.assign(new Image(), { onerror, src })).then(() => {})"
    app.evaluate(image, f"{other.url}/image")

    for name in ["echo", "for_model"]:
        reply = app.evaluate("(name) => ask('tools/call', { name, arguments: { message: 'a' } })", name)
        assert f"has no tool '{name}' for its apps" in reply["error"]
    assert len(notebook.evaluate("[c.name for m in chat.messages for c in m.tool_calls]")) == 1

    for name, args, button, text in [
        ("erase", {"what": "all"}, "Deny", "denied this call"),
        ("move", {"to": 4}, "Allow", "Moved to 4"),
    ]:
        app.evaluate(
            "(params) => { window.reply = ask('tools/call', params) }", {"name": name, "arguments": args}
        )
        expect(notebook.call(name, "requires-action")).to_be_visible()
        expect(notebook.call("board")).to_contain_text(f"Its call of {name} waits for you")
        notebook.button(button).click()
        assert text in app.evaluate("reply")["content"][0]["text"]
    notebook.run(1)
    assert notebook.evaluate("ran") == ["move 4"]

    with page.expect_console_message(lambda message: "frame-src" in message.text):
        app.evaluate("(url) => { location.href = url }", f"{other.url}/leave")
    assert (declared.paths, other.paths) == (["/"], [])


def test_what_an_app_is_told_and_may_ask(lab, page, sites):
    site, _ = sites
    notebook, app = open_board(lab, gates="False")
    card = notebook.call("board").first

    def ask(method, **params):
        return app.evaluate("([method, params]) => ask(method, params)", [method, params])

    def told(key, value):
        wait_in(app, "([k, v]) => heard.findLast(([, p]) => k in p)?.[1][k] === v", arg=[key, value])

    heard = dict(app.evaluate("heard"))
    assert heard["tool-input"] == {"arguments": {"topic": "chess"}}
    assert heard["tool-result"]["structuredContent"] == {"cells": 9}
    assert ask("resources/read", uri="note://rules")["contents"][0]["text"] == "Three in a row"
    assert "note://rules" in [resource["uri"] for resource in ask("resources/list")["resources"]]

    app.evaluate("tell('ui/notifications/size-changed', { height: 234 })")
    expect(card.locator("iframe")).to_have_css("height", "234px")
    app.evaluate("tell('ui/notifications/size-changed', { height: 1e6 })")
    expect(card.locator("iframe")).to_have_css("height", "720px")
    app.evaluate("tell('ui/notifications/size-changed', { height: 100 })")

    assert app.evaluate("context.theme") == "light"
    try:
        notebook.theme("Dark")
        told("theme", "dark")
    finally:
        notebook.theme("Light")

    assert ask("ui/request-display-mode", mode="fullscreen") == {"mode": "fullscreen"}
    assert card.locator("iframe").bounding_box()["height"] > 780
    page.keyboard.press("Escape")
    told("displayMode", "inline")

    assert ask("ui/open-link", url="file:///notes.txt") == {"isError": True}
    app.evaluate("(url) => { ask('ui/open-link', { url }) }", f"{site.url}/docs")
    expect(card).to_contain_text(f"wants to open 127.0.0.1:{site.server_port}")
    assert site.paths == []
    with page.context.expect_page() as opened:
        notebook.button("Open").click()
    opened.value.wait_for_url(f"{site.url}/docs")
    opened.value.close()

    ask("ui/update-model-context", content=[{"type": "text", "text": "White to move"}])
    ask("ui/message", role="user", content=[{"type": "text", "text": "<b>Who wins?</b>"}])
    expect(notebook.composer).to_have_value("<b>Who wins?</b>")
    assert notebook.evaluate("len(chat.messages)") == 2
    notebook.composer.press("Enter")
    notebook.expect_reply("Noted")
    assert "White to move" in notebook.evaluate("chat.model.requests[-1].messages[-1]['content']")

    with page.expect_console_message(lambda message: message.text == "The board was told to close"):
        notebook.evaluate("chat.clear()")
    expect(page.locator('iframe[title="Board"]')).to_have_count(0)
    assert notebook.errors == []


def test_an_app_is_sent_the_arguments_as_they_stream(lab):
    notebook = lab(
        IMPORTS
        + f"""
import asyncio
from cellside.models import ToolCallDelta
go_on = False

async def model(request):
    if len(request.messages) == 1:
        yield ToolCallDelta(0, "board", args_text='{{"topic": "che')
        while not go_on:
            await asyncio.sleep(0.01)
        yield ToolCallDelta(0, args_text='ss"}}')

chat = Chat(model, tools=[mcp_server({TOOLBOX}, needs_approval=False)])
chat.send("Go")
chat""",
        "go_on = True",
    )
    body = app_in(notebook.call("board")).locator("body")
    expect(body).to_contain_text("Board", timeout=90_000)
    app = body.element_handle().owner_frame()
    wait_in(app, "heard.some(([, params]) => params.arguments?.topic === 'che')")
    notebook.run(1)
    wait_in(app, "heard.some(([name]) => name === 'tool-result')")
    names = [name for name, _ in app.evaluate("heard") if name.startswith("tool-")]
    assert (set(names[:-2]), names[-2:]) == ({"tool-input-partial"}, ["tool-input", "tool-result"])


def test_running_again_closing_and_restarting_leave_no_process(lab, tmp_path):
    # This server ignores the end of its input, so only we can end it.
    notebook = lab(
        IMPORTS
        + f"""
server = mcp_server({[*UNRULY, "stubborn", "noise"]}, cwd={str(tmp_path)!r}, needs_approval=False)
chats = [*globals().get("chats", []), chat := Chat(tools=[server])]
await chat.call("pid")
chat""",
        "for chat in chats: chat.close()",
    )
    for _ in range(10):
        notebook.run(0)
    assert len(started(tmp_path)) == len(running(tmp_path)) == 1
    assert [output for output in notebook.outputs(0) if output["output_type"] == "stream"] == []
    notebook.run(1)
    wait_for(lambda: not running(tmp_path), 30, "closing to end the server")
    notebook.run(0)
    assert len(running(tmp_path)) == 1
    notebook.restart()
    wait_for(lambda: not running(tmp_path), 30, "the restart to end the server")


def test_the_example_notebook_does_what_it_says(lab):
    cells = json.loads((NOTEBOOKS / "mcp.ipynb").read_text(encoding="utf-8"))["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    notebook = lab(f"import os; os.chdir({str(NOTEBOOKS)!r})", *code)
    notebook.run(1)
    notebook.run(2)
    app = app_in(notebook.call("plan_loan"))
    expect(app.locator("#monthly")).to_have_text("1,583.51")
    app.locator("#years").fill("10")
    expect(app.locator("#monthly")).to_have_text("3,037.35")
    app.get_by_role("button", name="Ask about this plan").click()
    expect(notebook.composer).to_have_value(re.compile("over 10 years"))
    notebook.button("Send").click()
    notebook.button("Allow").click()
    notebook.chat.get_by_label("Your name").fill("Ada")
    notebook.chat.get_by_role("combobox").select_option(label="Friday")
    notebook.button("Submit").click()
    notebook.expect_reply("That is all")
    assert "Ada is booked for Friday" in notebook.evaluate("chat.messages[-1].tool_calls[0].result")
    assert "'monthly': 368.33" in notebook.run(3)


def test_a_servers_question_is_a_form_and_a_filter_typo_is_a_notice(lab):
    notebook = lab(
        IMPORTS
        + f"""
box = mcp_server({TOOLBOX}, name="box", include=["seat", "saet"], needs_approval=False)
seat = {{"tool": "seat", "args": {{"table": 2}}}}
chat = Chat(ScriptedModel([seat, "Seated", seat, "Left empty"]), tools=[box])
chat"""
    )
    notebook.send("Go")
    notebook.chat.get_by_label("Name").fill("Ada")
    notebook.button("Submit").click()
    notebook.expect_reply("Seated")
    expect(notebook.chat.locator(".cs-notice")).to_contain_text(re.compile("box.*saet"))
    notebook.button("Dismiss").click()
    expect(notebook.chat.locator(".cs-notice")).to_have_count(0)

    notebook.send("Again")
    notebook.button("Decline").click()
    notebook.expect_reply("Left empty")
    first, second = notebook.evaluate("[m.tool_calls[0].model_content for m in chat.messages[1::2]]")
    assert "Ada" in first
    assert "declin" in second
