import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from playwright.sync_api import expect

from tests.support.jupyter import wait_for
from tests.support.providers.base import KEY

CHAT = """
from cellside import Chat
from tests.support.puppet import puppet
chat = Chat(puppet)
chat
"""
# A new ResizeObserver reports once the frame's layout is final, after the chat's own has had its turn.
AT_END = """(log) => new Promise((done) => {
    const observer = new ResizeObserver(() => {
        observer.disconnect();
        done(log.scrollHeight - log.clientHeight - log.scrollTop < 2);
    });
    observer.observe(log);
})"""
# Each makes the browser scroll up by itself, if it is let. Reading a height forces a layout.
LAYOUT_CHANGES = [
    "message.style.height = `${message.offsetHeight - 6}px`; message.offsetHeight; message.style.height = ''",
    """message.querySelector("p").style.display = "none";
    message.lastChild.style.height = "90px";
    message.offsetHeight;""",
]
BLOCKS = "Some **bold** words.\n\n```python\nprint('hi')\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n"


def wait_until_at_end(notebook):
    wait_for(lambda: notebook.log.evaluate(AT_END), 30, "the transcript to follow")


def test_markdown_is_drawn_and_stays_text(lab):
    requests = []

    class Pixel(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Pixel) as images:
        threading.Thread(target=images.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{images.server_port}"
        text = (
            f"Costs $5 or $10, and $x^2$ grows\n\n{BLOCKS}![plot](http://{host}/secret.png)\n\n"
            f'<img src="http://{host}/raw.png"> '
            '<a data-commandlinker-command="help:about">x</a> [j](javascript:1)'
        )
        notebook = lab(CHAT)
        notebook.play(text)
        notebook.expect_reply("Costs $5 or $10, and")
        notebook.play({"stream": text, "size": 1, "every": 0.003})
        answers = notebook.chat.locator('[data-state="complete"] .cs-markdown')
        expect(answers).to_have_count(2)
        whole, streamed = answers.all()
        expect(streamed.locator("math")).to_have_count(1)
        expect(streamed.locator(".cs-code [class^=cs-hl-]").first).to_be_visible()
        whole.scroll_into_view_if_needed()
        expect(whole.locator(".cs-code [class^=cs-hl-]").first).to_be_visible()
        assert streamed.inner_html() == whole.inner_html()

        expect(streamed).to_contain_text('<img src="')
        expect(
            notebook.chat.locator('img, [data-commandlinker-command], [href^="javascript"]')
        ).to_have_count(0)
        streamed.get_by_role("button", name="Copy code").click()
        assert notebook.page.evaluate("navigator.clipboard.readText()") == "print('hi')"
        assert requests == []
        streamed.get_by_role("button", name=f"Load image from {host}").click()
        expect(streamed).to_contain_text("Could not load")
        assert requests == ["/secret.png"]
        images.shutdown()


def test_a_long_reply_keeps_the_place_and_the_selection(lab):
    notebook = lab(CHAT)
    page, log = notebook.page, notebook.log
    notebook.play({"stream": BLOCKS, "times": 20_000, "size": 50, "every": 0.008})
    blocks = log.locator(".cs-code")
    expect(blocks.nth(12)).to_be_attached()
    wait_until_at_end(notebook)

    log.hover()
    # One turn of the wheel can stop short, by whatever was added in the same frame.
    wait_for(
        lambda: page.mouse.wheel(0, -100_000) or log.evaluate("(log) => log.scrollTop === 0"), 30, "the top"
    )
    first = log.locator("strong").first.element_handle()
    page.evaluate("(node) => getSelection().selectAllChildren(node)", first)
    expect(blocks.nth(blocks.count() + 30)).to_be_attached()
    assert log.evaluate("(log) => log.scrollTop") == 0
    assert page.evaluate("(node) => [node.isConnected, String(getSelection())]", first) == [True, "bold"]

    notebook.button("Scroll to the end").click()
    expect(blocks.nth(blocks.count() + 30)).to_be_attached()
    wait_until_at_end(notebook)
    notebook.button("Stop").click()
    expect(log).to_contain_text("Stopped.")
    expect(notebook.button("Send")).to_be_visible()

    wait_until_at_end(notebook)
    for change in LAYOUT_CHANGES:
        log.locator("[data-last]").evaluate(f"(message) => {{ {change} }}")
        assert [log.evaluate(AT_END) for _ in range(2)] == [True, True], change


def test_only_messages_near_the_viewport_are_drawn(lab):
    notebook = lab("""
        from cellside import Chat
        from tests.support.puppet import puppet
        history = [
            {"role": ["user", "assistant"][i % 2], "content": f"Number {i}. " + "Word " * (i % 7 * 30)}
            for i in range(2000)
        ]
        Chat(puppet, messages=history)
    """)
    log, drawn = notebook.log, notebook.chat.locator(".cs-message")
    expect(log.get_by_text("Number 1999.")).to_be_in_viewport()
    assert drawn.count() < 40

    log.evaluate("(log) => log.scrollTo(0, log.scrollHeight / 2)")
    middle = log.get_by_text(re.compile(r"Number (9[89]|10[01])\d\.")).first
    expect(middle).to_be_attached()
    assert drawn.count() < 40

    # Scrolling up turns guessed heights into real ones, and the text must move by the scrolled distance only.
    moves = log.evaluate("""async (log) => {
        const frames = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
        const moves = [];
        for (let i = 0; i < 20; i++) {
            await frames();
            const top = log.getBoundingClientRect().top;
            const drawn = [...log.querySelectorAll(".cs-message")];
            const seen = drawn.find((m) => m.getBoundingClientRect().bottom > top);
            const before = seen.getBoundingClientRect().top;
            log.scrollTop -= 200;
            await frames();
            moves.push(seen.getBoundingClientRect().top - before);
        }
        return moves;
    }""")
    assert all(abs(move - 200) < 3 for move in moves), moves

    log.evaluate("(log) => log.scrollTo(0, 0)")
    expect(log.get_by_text("Number 0.")).to_be_in_viewport()
    notebook.button("Edit").first.click()
    editor = log.get_by_label("New text")
    editor.fill("Half a thought")
    log.evaluate("(log) => log.scrollTo(0, log.scrollHeight / 2)")
    expect(log.get_by_text("Number 1.")).to_have_count(0)
    expect(editor).to_be_focused()
    notebook.send("back")
    expect(log.get_by_text("You said: back")).to_be_in_viewport()
    expect(editor).to_have_value("Half a thought")
    assert drawn.count() < 40


def test_failures_say_what_to_do_and_retry_works(lab):
    notebook = lab(
        """
        from cellside import Chat
        from tests.support.providers import Failure, OpenAIChatServer, Reply
        from tests.support.providers.base import KEY
        provider = OpenAIChatServer(
            Failure(401, "Incorrect API key: " + KEY),
            Reply("Half of an", end="cut"),
            Reply("Whole.", reasoning="Hmm."),
        )
        chat = Chat(provider.model, options=provider.options)
        chat
        """,
        "1",
    )
    notebook.run(1)
    notebook.send("My question")
    expect(notebook.log.get_by_role("alert")).to_contain_text("key", timeout=90_000)
    notebook.button("Retry").click()
    expect(notebook.log).to_contain_text("Half of an")
    expect(notebook.log.get_by_role("alert")).to_be_visible()
    notebook.button("Retry").click()
    notebook.expect_reply("Whole.")
    expect(notebook.log).to_contain_text("My question")

    expect(notebook.log).not_to_contain_text("Hmm.")
    notebook.button("Reasoning").click()
    expect(notebook.log).to_contain_text("Hmm.")
    expect(notebook.chat.locator(".cs-usage")).to_contain_text("tokens")

    notebook.button("Inspect").click()
    expect(notebook.chat.locator(".cs-exchange")).to_have_text("userMy questionassistantWhole.")
    notebook.button("Sent: 1 message").click()
    expect(notebook.chat.get_by_role("dialog")).to_contain_text('"content": "My question"')
    assert KEY not in notebook.page.content()
    saved = notebook.save()
    assert "Whole." in saved
    assert KEY not in saved
    assert notebook.output(1) == "1"
    assert not [output for output in notebook.outputs(0) if output["output_type"] in ("stream", "error")]


def test_used_up_steps_offer_to_continue(lab):
    notebook = lab("""
        from cellside import Chat
        from tests.support.puppet import puppet
        Chat(puppet, tools=[abs], max_steps=1)
    """)
    notebook.play({"tool": "abs", "args": {"x": -3}})
    expect(notebook.log).to_contain_text("used up its steps")
    notebook.button("Continue").click()
    notebook.expect_reply("Results: 3")
