import json
import random

from playwright.sync_api import expect

from tests.support.lab import PANEL, Socket

CHAT = """
import ipywidgets
from cellside import Chat, tool
from tests.support.puppet import puppet
ran = globals().get("ran", [])
@tool(needs_approval=True)
def risky(n: int):
    ran.append(n)
    return ipywidgets.IntSlider(n, description="nested")
def slider(n: int):
    return ipywidgets.IntSlider(n)
chat = Chat(puppet, tools=[risky, slider])
chat
"""


def test_a_reload_mid_stream_and_at_a_gate(lab):
    notebook = lab(CHAT)
    file, release = notebook.signal()
    notebook.play("Before ", {"wait": file}, "after.", {"tool": "risky", "args": {"n": 7}})
    expect(notebook.log.locator(".cs-markdown")).to_have_text("Before")
    notebook.reload()
    expect(notebook.button("Stop")).to_be_visible()
    release()
    expect(notebook.log.locator(".cs-markdown")).to_have_text("Before after.")

    # As on a slow machine, where anywidget's two seconds for a widget to start run out.
    notebook.page.add_init_script("""
        const timeout = AbortSignal.timeout;
        AbortSignal.timeout = (delay) => timeout(delay === 2000 ? 0 : delay);
    """)
    notebook.reload()
    notebook.button("Allow").click()
    notebook.expect_reply("Results")
    expect(notebook.chat.locator(".widget-readout")).to_have_text("7")
    assert notebook.evaluate("ran") == [7]


def test_two_views_answer_at_once_and_the_tool_runs_once(lab):
    notebook = lab(CHAT, "chat")
    notebook.page.set_viewport_size({"width": 1100, "height": 1900})
    notebook.play({"tool": "risky", "args": {"n": 3}})
    expect(notebook.button("Allow")).to_be_visible()
    notebook.run(1)
    allow = notebook.page.get_by_role("button", name="Allow", exact=True)
    expect(allow).to_have_count(2)
    allow.evaluate_all("(buttons) => buttons.forEach((button) => { button.click(); button.click(); })")
    expect(notebook.page.locator(".cellside .widget-readout")).to_have_text(["3", "3"])
    notebook.page.locator(".cellside").last.get_by_role("slider").press("ArrowRight")
    expect(notebook.page.locator(".cellside .widget-readout")).to_have_text(["4", "4"])
    assert notebook.evaluate("ran") == [3]
    assert notebook.errors == []


def test_lost_messages_and_a_dropped_socket_are_made_good(page, lab):
    socket = Socket(page)
    notebook = lab(CHAT)
    answer = notebook.chat.locator("[data-last] .cs-markdown")

    chance = random.Random(1)
    socket.drop_incoming = lambda message: b'"patch"' in message and chance.random() < 0.4
    notebook.play({"stream": "0123456789 ", "times": 40, "every": 0.01}, "end")
    expect(answer).to_have_text("0123456789 " * 40 + "end")
    assert socket.dropped > 0

    socket.drop_incoming = lambda message: b'"patch"' in message
    notebook.run_python("chat.send('unseen')")
    notebook.expect_reply("You said: unseen")
    socket.drop_incoming = lambda message: False

    socket.drop_outgoing = lambda message: b"went missing" in message
    notebook.send("went missing")
    expect(notebook.chat.get_by_role("alert")).to_contain_text("The connection dropped")
    expect(notebook.composer).to_have_value("went missing")
    socket.drop_outgoing = lambda message: False

    notebook.play({"stream": "abc ", "times": 300, "every": 0.01}, "end")
    expect(answer).to_contain_text("abc")
    page.evaluate(f"{PANEL}.sessionContext.session.kernel.reconnect()")
    expect(answer).to_have_text("abc " * 300 + "end")


def test_a_burst_arrives_whole(lab):
    notebook = lab(CHAT)
    notebook.play({"stream": "word " * 19 + "end.\n\n", "times": 1600})
    notebook.expect_reply("end.")
    assert notebook.log.locator(".cs-markdown").text_content().count("end.") == 1600


def test_saved_state_holds_the_bundle_once_and_the_whole_thread(lab):
    notebook = lab(CHAT)
    notebook.play(*({"tool": "slider", "args": {"n": n}} for n in range(50)))
    notebook.expect_reply("Results")
    expect(notebook.chat.get_by_role("slider")).to_have_count(50)
    saved = notebook.save()
    assert saved.count("data-lm-suppress-shortcuts") == 1
    widgets = json.loads(saved)["metadata"]["widgets"]["application/vnd.jupyter.widget-state+json"]["state"]
    (view,) = [
        widget["state"]["snapshot"]["view"] for widget in widgets.values() if "snapshot" in widget["state"]
    ]
    assert view == notebook.evaluate("chat.widget.get_state()['snapshot']['view']")
    assert len(view["messages"][1]["parts"]) == 51


def test_running_the_cell_again_stops_the_old_chat(lab):
    notebook = lab("""
        from cellside import Chat, tool
        from tests.support.puppet import puppet
        calls = globals().get("calls", [])
        chats = globals().get("chats", [])
        chats.append(Chat(puppet, tools=[tool(lambda: calls.append(1), name="count")]))
        chats[-1]
    """)
    file, release = notebook.signal()
    notebook.play("Started", {"wait": file}, {"tool": "count"})
    expect(notebook.log.locator(".cs-markdown")).to_have_text("Started")
    for _ in range(5):
        notebook.run(0)
    release()
    expect(notebook.chat.locator(".cs-empty")).to_be_visible()
    notebook.play({"tool": "count"})
    notebook.expect_reply("Results")
    assert notebook.evaluate("calls, [len(chat.messages) for chat in chats]") == ([1], [2, 0, 0, 0, 0, 2])
    assert notebook.evaluate("chats[0].messages[1].reason, chats[0].messages[1].text") == (
        "cancelled",
        "Started",
    )


def test_a_kernel_restart_shows_and_keeps_the_draft(lab):
    notebook = lab(CHAT)
    notebook.play("Shall I?", {"tool": "risky", "args": {"n": 1}})
    expect(notebook.button("Allow")).to_be_visible()
    notebook.composer.fill("my draft")
    notebook.restart()
    expect(notebook.chat).to_contain_text("Disconnected from the kernel")
    notebook.composer.press("Enter")
    expect(notebook.composer).to_have_value("my draft")
    expect(notebook.button("Allow")).to_have_count(0)
    expect(notebook.log.locator(".cs-markdown")).to_have_text("Shall I?")
