import json

from playwright.sync_api import expect

CHAT = """
from cellside import Chat
from tests.support.puppet import puppet
runs = globals().get("runs", 0) + 1
chat = Chat(puppet, suggestions=["Hello"], tools=[abs])
chat
"""

PASTE_OR_DROP = """([element, kind, name]) => {
    const data = new DataTransfer();
    data.items.add(new File([`text of ${name}`], name));
    const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
    element.dispatchEvent(new (kind === "paste" ? ClipboardEvent : DragEvent)(kind, options));
}"""

# Hidden, because the browser would take many seconds to lay out so much text.
SEND_UNSEEN = """async (field, [piece, times]) => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    field.hidden = true;
    field.value = piece.repeat(times);
    field.dispatchEvent(new Event("input"));
    await frame();
    field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    await frame();
    return field.value === piece.repeat(times) ? "kept" : field.value.slice(0, 100);
}"""


def test_keys_stay_in_the_chat(lab, server):
    notebook = lab(CHAT, "1")
    page, composer = notebook.page, notebook.composer

    notebook.button("Hello").click()
    notebook.expect_reply("You said: Hello")
    notebook.button("Copy").last.click()
    assert page.evaluate("navigator.clipboard.readText()") == "You said: Hello"
    page.keyboard.type("dd")
    page.keyboard.press("Shift+Enter")

    composer.fill("one")
    one_line = composer.bounding_box()["height"]
    composer.press("Shift+Enter")
    page.keyboard.type("two")
    assert composer.bounding_box()["height"] > one_line
    # An IME's Enter, as Chromium and as Safari report it.
    composer.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    composer.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    expect(composer).to_have_value("one\ntwo")
    composer.press("Enter")
    notebook.expect_reply("two")

    assert notebook.evaluate("runs, [m.text for m in chat.messages[::2]]") == (1, ["Hello", "one\ntwo"])
    expect(page.locator(".jp-Notebook .jp-Cell")).to_have_count(2)

    with page.expect_request(lambda request: request.method == "PUT" and notebook.name in request.url):
        composer.press("ControlOrMeta+s")


def test_attachments_by_button_paste_and_drop(lab):
    notebook = lab(CHAT)
    picker, files = notebook.chat.locator("input[type=file]"), notebook.chat.locator(".cs-composer .cs-file")

    picker.set_input_files({"name": "huge.txt", "mimeType": "text/plain", "buffer": b"x" * (20 * 2**20 + 1)})
    expect(notebook.chat.get_by_role("alert")).to_contain_text("huge.txt is 20.0 MB, over the limit of 20 MB")
    picker.set_input_files({"name": "book.xlsx", "mimeType": "application/zip", "buffer": b"PK\0\xff"})
    expect(notebook.chat.get_by_role("alert")).to_contain_text("book.xlsx is not an image")
    expect(files).to_have_count(0)

    picker.set_input_files({"name": "big.csv", "mimeType": "text/csv", "buffer": b"1,2\r\n" * 2_500_000})
    for kind, name in [("paste", "pasted.txt"), ("drop", "dropped.txt"), ("drop", "mistake.txt")]:
        notebook.page.evaluate(PASTE_OR_DROP, [notebook.composer.element_handle(), kind, name])
    expect(files).to_have_count(4)
    notebook.button("Remove mistake.txt").click()
    notebook.run_python("async def quiet(request):\n    yield 'Read.'\nchat.model = quiet")
    notebook.button("Send").click()
    notebook.expect_reply("Read.")
    assert notebook.evaluate(
        "[(p.name, p.content[:20], len(p.content)) for p in chat.messages[0].parts]"
    ) == [
        ("big.csv", "1,2\n" * 5, 4 * 2_500_000 - 1),
        ("pasted.txt", "text of pasted.txt", 18),
        ("dropped.txt", "text of dropped.txt", 19),
    ]
    expect(notebook.log.locator(".cs-file")).to_have_count(3)


def test_a_message_at_the_size_limit(lab):
    notebook = lab("""
        from cellside import Chat, ScriptedModel
        chat = Chat(ScriptedModel(["Read."]))
        chat
    """)
    composer = notebook.composer.element_handle()
    piece = '語😀"\\\x01' * 100 + "\n"
    most = (8 * 2**20 - 100) // (len(json.dumps(piece, ensure_ascii=False).encode()) - 2)

    assert composer.evaluate(SEND_UNSEEN, [piece, most + 1]) == "kept"
    expect(notebook.chat.get_by_role("alert")).to_contain_text("over the limit of 8 MB")
    assert composer.evaluate(SEND_UNSEEN, [piece, most]) == ""
    notebook.expect_reply("Read.")
    assert notebook.evaluate(f"[message.text == {piece!r} * {most} for message in chat.messages[::2]]") == [
        True
    ]


def test_edit_regenerate_switch_and_clear(lab):
    notebook = lab(CHAT)
    notebook.send("first")
    notebook.expect_reply("first")
    notebook.button("Edit").click()
    notebook.chat.get_by_label("New text").fill("second")
    notebook.page.keyboard.press("Enter")
    notebook.expect_reply("You said: second")
    question, answer = (notebook.chat.locator(f'[data-role="{role}"]') for role in ("user", "assistant"))
    expect(question).to_contain_text("2 / 2")

    notebook.button("Regenerate").click()
    expect(answer).to_contain_text("2 / 2")
    question.get_by_role("button", name="Previous version").click()
    notebook.expect_reply("You said: first")
    assert notebook.evaluate("[m.text for m in chat.messages]") == ["first", "You said: first"]

    notebook.button("New chat").click()
    notebook.button("Cancel").click()
    expect(question).to_be_visible()
    notebook.button("New chat").click()
    notebook.button("Clear").click()
    expect(notebook.button("Hello")).to_be_visible()
    assert notebook.evaluate("chat.messages") == ()


def test_a_message_waits_for_the_tool_and_can_be_taken_back(lab):
    notebook = lab("""
        from cellside import Chat
        from tests.support.puppet import puppet, until_exists
        async def work(file: str):
            await until_exists(file)
            return "whole"
        chat = Chat(puppet, tools=[work])
        chat
    """)
    file, release = notebook.signal()
    notebook.play({"tool": "work", "args": {"file": file}})
    expect(notebook.call("work", "running").locator(".cs-elapsed")).to_be_visible()
    notebook.send("never mind")
    expect(notebook.chat.locator(".cs-notice")).to_contain_text("Queued until the tool returns: never mind")
    notebook.button("Take back").click()
    expect(notebook.composer).to_have_value("never mind")
    notebook.composer.press("Enter")
    expect(notebook.button("Take back")).to_be_visible()
    release()
    notebook.expect_reply("You said: never mind")
    assert notebook.evaluate("chat.messages[1].tool_calls[0].result") == "whole"
