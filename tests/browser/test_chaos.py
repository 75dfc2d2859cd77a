"""Seeded faults on both sides of the socket. After each, the page, the thread and the file agree."""

import random

from playwright.sync_api import expect

from tests.support.jupyter import wait_for
from tests.support.lab import PANEL, Socket

CHAT = """
import asyncio, pathlib, shutil, time
from cellside import Chat, ModelError, tool
from tests.support.chats import assert_valid_history
from tests.support.puppet import puppet

requests = []
async def model(request):
    requests.append(request.messages)
    async for event in puppet(request):
        if event == "CUT":
            raise ModelError("The reply broke off.", "stream")
        yield event

def fails(): raise ValueError("no")
def blocks(): time.sleep(600)
async def hangs(): await asyncio.sleep(600)
gated = tool(lambda: "ran", name="gated", needs_approval=True)

def outline(messages):
    return [[m.id, m.status, "".join(m.text.split()), [c.status for c in m.tool_calls]] for m in messages]

def check():
    for messages in requests:
        assert_valid_history(messages)
    saved = Chat(path=shutil.copy("chaos.jsonl", "chaos-copy.jsonl"))
    saved.close()
    return outline(saved.messages) == outline(chat.messages) and not chat._session.executions

chat = Chat(model, tools=[fails, blocks, hangs, gated], path="chaos.jsonl")
chat
"""

LAST_TWO = """(chat) => [...chat.querySelectorAll(".cs-message")].slice(-2).map((message) => [
    message.dataset.message,
    message.dataset.state,
    [...message.querySelectorAll(".cs-bubble, .cs-markdown")]
        .map((text) => text.textContent).join("").replace(/\\s/g, ""),
    [...message.querySelectorAll("[data-tool]")].map((call) => call.dataset.status),
])"""

STREAM = {"stream": "some words ", "times": 25, "every": 0.01}
# A script, and the button that the run then needs.
RUNS = [
    ([STREAM, "CUT"], None),
    ([STREAM, {"wait": "for-ever"}], "Stop"),
    ([STREAM, {"tool": "fails"}], None),
    ([{"tool": "fails"}, {"tool": "hangs"}], "Stop"),
    ([STREAM, {"tool": "blocks"}], "Stop"),
    ([STREAM, {"tool": "gated"}], "Allow"),
    ([{"tool": "gated"}, {"tool": "fails"}], "Deny"),
]


def test_the_page_the_thread_and_the_file_agree(page, lab):
    chance, socket = random.Random(7), Socket(page)
    notebook = lab(CHAT)
    faults = ["lose", "reconnect", "edit", "lose", "reload", "reconnect", "none"] * 2
    chance.shuffle(faults)

    def agree():
        kernel = notebook.evaluate("None if chat.is_running else outline(chat.messages[-2:])")
        return kernel == notebook.chat.evaluate(LAST_TWO) and notebook.evaluate("check()")

    for (script, button), fault in zip(RUNS * 2, faults, strict=True):
        count = notebook.evaluate("len(requests)")
        socket.drop_incoming = lambda data, on=fault == "lose": (
            on and b'"patch"' in data and chance.random() < 0.3
        )
        notebook.play(*script)
        expect(notebook.composer).to_have_value("")
        if script[-1] == {"tool": "blocks"}:  # A blocked kernel answers no reload.
            expect(notebook.call("blocks", "running").locator(".cs-elapsed")).to_be_visible()
        else:
            notebook.wait_for(f"len(requests) > {count}")
            if fault == "reload":
                notebook.reload()
            elif fault == "reconnect":
                page.evaluate(f"{PANEL}.sessionContext.session.kernel.reconnect()")
        if button:
            notebook.button(button).click()
        wait_for(agree, 60, f"agreement after {script} and {fault}")
        if fault == "edit":
            notebook.button("Edit").last.click()
            notebook.chat.get_by_label("New text").fill("changed")
            page.keyboard.press("Enter")
            notebook.expect_reply("You said: changed")
            wait_for(agree, 60, "agreement after an edit")
    assert socket.dropped > 0
