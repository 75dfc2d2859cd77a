"""A chat stays live while cells run, on each ipykernel release that behaves differently."""

import pytest
from playwright.sync_api import expect

CHAT = """
import os, threading, time
import ipykernel, ipywidgets
from cellside import ActionRequired, Chat, human_tool, tool
from tests.support.puppet import puppet

def block_until(file):
    while not os.path.exists(file):
        time.sleep(0.02)

@tool(needs_approval=True, executor="thread")
def in_thread():
    return "threaded"

@tool(needs_approval=True)
def at_home():
    return threading.current_thread().name

def sleepy():
    print("asleep")
    time.sleep(600)

@human_tool
def write() -> str: ...

@write.render(controls=False)
def _(call):
    text = call.keep("text", lambda: ipywidgets.Text(placeholder="nested"))
    done = ipywidgets.Button(description="Done")
    done.on_click(lambda _: call.add_result(text.value))
    return None if call.done else ipywidgets.HBox([text, done])

chat = Chat(puppet, tools=[in_thread, at_home, sleepy, write], height=420)
"""
SHOW = "chat"


def open_chat(lab, kernel, *cells, before=""):
    notebook = lab(before + CHAT, SHOW, *cells, kernel=kernel)
    notebook.page.set_viewport_size({"width": 1100, "height": 1800})
    notebook.run(1)
    expect(notebook.composer).to_be_visible()
    if kernel != "python3":
        assert notebook.evaluate("ipykernel.__version__").startswith(kernel.removeprefix("ipykernel-"))
    return notebook


def start_and_see(notebook, index):
    notebook.start(index)
    expect(notebook.cell(index).locator(".jp-OutputArea")).to_contain_text("started")


def start_sleepy(notebook):
    notebook.play({"tool": "sleepy"})
    notebook.call("sleepy", "running").last.get_by_role("button").click()
    expect(notebook.call("sleepy", "running")).to_contain_text("asleep")


def test_while_a_cell_blocks(lab, kernel):
    file = f"go-{kernel}"
    notebook = open_chat(
        lab, kernel, f"print('started'); block_until({file!r}); print('ended')", "print('unhurt')"
    )
    notebook.play({"tool": "in_thread"}, {"tool": "at_home"})
    expect(notebook.button("Allow")).to_have_count(2)
    start_and_see(notebook, 2)
    notebook.call("in_thread").get_by_role("button", name="Allow", exact=True).click()
    notebook.call("at_home").get_by_role("button", name="Allow", exact=True).click()

    if kernel == "ipykernel-6.31":
        expect(notebook.chat).to_contain_text("The kernel is busy")
        (notebook.server.folder / file).touch()
        notebook.expect_reply("Results: threaded | MainThread")
        expect(notebook.chat).not_to_contain_text("The kernel is busy")
        assert notebook.finish(2) == "started\nended\n"
        start_sleepy(notebook)
        notebook.interrupt()
    else:
        expect(notebook.call("in_thread", "complete")).to_be_visible()
        expect(notebook.call("at_home", "running")).to_contain_text("Waiting for the running cell")
        notebook.button("Stop").click()
        expect(notebook.call("at_home", "incomplete")).to_contain_text("Not run")
        notebook.send("anyone there?")
        notebook.expect_reply("You said: anyone there?")
        (notebook.server.folder / file).touch()
        assert notebook.finish(2) == "started\nended\n"
        assert notebook.evaluate("len(chat.messages)") == 4  # The kernel has now delivered each click again.
        start_sleepy(notebook)
        notebook.start(3)
        notebook.button("Stop").click()
        assert notebook.finish(3) == "unhurt\n"
    expect(notebook.call("sleepy", "incomplete")).to_contain_text("Interrupted")
    notebook.send("again")
    notebook.expect_reply("You said: again")


def test_a_cell_that_awaits_the_chat_takes_clicks(lab, kernel):
    notebook = open_chat(
        lab,
        kernel,
        """reply = await chat.ask('[{"tool": "at_home"}, {"tool": "write"}]')\nprint(reply.text)""",
        """await chat.ask('[{"tool": "at_home"}]')""",
        """await chat.ask('[{"tool": "sleepy"}]')""",
    )
    notebook.start(2)
    notebook.button("Allow").click()
    notebook.chat.get_by_placeholder("nested").press_sequentially("typed slowly", delay=30)
    notebook.button("Done").click()
    assert notebook.finish(2) == "Results: MainThread | typed slowly\n"

    notebook.start(3)
    expect(notebook.button("Allow")).to_be_visible()
    notebook.interrupt()
    assert notebook.finish(3).startswith(("CancelledError", "KeyboardInterrupt"))
    expect(notebook.call("at_home", "incomplete")).to_contain_text("Approval cancelled")

    notebook.start(4)
    expect(notebook.call("sleepy", "running").locator(".cs-elapsed")).to_be_visible()
    notebook.interrupt()
    assert notebook.finish(4).startswith(("CancelledError", "KeyboardInterrupt"))
    assert notebook.evaluate("chat.is_running, chat.messages[-1].reason") == (False, "cancelled")


def test_with_no_view_ask_raises_and_the_gate_stays_open(lab):
    notebook = lab(CHAT + "widget = chat.widget", """await chat.ask('[{"tool": "at_home"}]')""", SHOW)
    notebook.start(1)
    assert notebook.finish(1).startswith("ActionRequired: at_home waits for a person, but no view")
    notebook.run(2)
    notebook.button("Allow").click()
    notebook.expect_reply("Results: MainThread")


@pytest.mark.parametrize("kernel", ["7.3"], indirect=True)
def test_without_the_private_attributes_it_says_so_and_loses_no_click(lab, kernel):
    hide = "get_ipython().kernel.shell_channel_thread_main = None\n"
    notebook = open_chat(lab, kernel, """await chat.ask('[{"tool": "at_home"}]')""", before=hide)
    notebook.start(2)
    notebook.button("Allow").click()
    expect(notebook.chat).to_contain_text("The kernel is busy")
    assert "this kernel doesn't let clicks through while a cell runs" in notebook.finish(2)
    notebook.expect_reply("Results: MainThread")
