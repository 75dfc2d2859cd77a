"""A chat's tools, as the browser's own agent sees them through Chromium's `document.modelContext`."""

import json

from playwright.sync_api import expect

TOOLS = """
from cellside import Chat, ToolContext, human_tool, tool
from tests.support.puppet import until_exists
ran = []

def add(a: int, b: int) -> int:
    "Add two numbers."
    return a + b

@tool(needs_approval=True)
def erase(what: str) -> str:
    ran.append(what)
    return f"Erased {what}"

async def careful(file: str, ctx: ToolContext):
    ran.append("began")
    await until_exists(file)
    ran.append("written")
    await ctx.human("More?")

@tool(executor="thread")
def crunch() -> None: ...

@human_tool
def pick() -> str: ...
"""
LIST = "document.modelContext.getTools()"
START = f"""async ([name, args]) => {{
    const tool = (await {LIST}).find((tool) => tool.name === name);
    window.agent = new AbortController();
    window.outcome = document.modelContext.executeTool(tool, args, {{ signal: agent.signal }});
}}"""


def expect_tools(page, *names):
    # Playwright takes a promise for a true value, so the page keeps the latest list.
    page.wait_for_function(
        f"(names) => {{ {LIST}.then((tools) => window.listed = tools.map((tool) => tool.name).sort());"
        "return String(window.listed ?? 0) === String(names) }",
        arg=sorted(names),
    )
    page.evaluate("delete window.listed")


def start(page, name, **args):
    page.evaluate(START, [name, args])


def abort(page):
    page.evaluate("outcome.catch(() => {}), agent.abort()")


def outcome(page):
    result = json.loads(page.evaluate("outcome"))
    return result["isError"], result["content"][0]["text"]


def test_tools_are_listed_and_run_through_their_gates(lab, page):
    notebook = lab(TOOLS + "chat = Chat(tools=[add, erase, crunch, pick], webmcp=True)\nchat")
    expect(notebook.chat).to_contain_text("WebMCP on")
    expect_tools(page, "add", "erase")
    add = page.evaluate(
        f"{LIST}.then(([{{ description, inputSchema }}]) => ({{ description, inputSchema }}))"
    )
    assert (add["description"], add["inputSchema"]["required"]) == ("Add two numbers.", ["a", "b"])

    start(page, "add", a=2, b=3)
    assert outcome(page) == (False, "5")
    expect(notebook.call("add", "complete")).to_be_visible()
    start(page, "add", a="two")
    failed, text = outcome(page)
    assert failed and "Invalid arguments" in text

    start(page, "erase", what="all")
    notebook.button("Deny").click()
    assert outcome(page) == (True, "Error: The user denied this call, so the tool did not run.")
    start(page, "erase", what="one")
    expect(notebook.call("erase", "requires-action")).to_be_visible()
    assert notebook.evaluate("ran") == []
    notebook.button("Allow").click()
    assert (outcome(page), notebook.evaluate("ran")) == ((False, "Erased one"), ["one"])

    start(page, "erase", what="two")
    expect(notebook.button("Allow")).to_be_visible()
    abort(page)
    expect(notebook.call("erase", "incomplete")).to_contain_text("Approval cancelled")
    assert notebook.evaluate("ran, chat.pending") == (["one"], ())

    # An abort doesn't break into a tool, but ends the call when that pauses.
    notebook.evaluate("chat.tools.add(careful) and None")
    expect_tools(page, "add", "careful", "erase")
    file, release = notebook.signal()
    start(page, "careful", file=file)
    notebook.wait_for("'began' in ran")
    abort(page)
    start(page, "add", a=1, b=1)
    assert outcome(page) == (False, "2")
    release()
    expect(notebook.call("careful", "incomplete")).to_be_visible()
    assert notebook.evaluate("ran, chat.pending") == (["one", "began", "written"], ())

    notebook.evaluate("chat.tools.disable('erase'), chat.tools.disable('careful')")
    expect_tools(page, "add")
    notebook.evaluate("chat.close()")
    expect_tools(page)
    assert notebook.errors == []


def test_views_and_chats_do_not_clash(lab, page):
    notebook = lab(
        TOOLS + "chat = Chat(tools=[add], webmcp=True, height=150)\nchat",
        "display(chat, Chat(tools=[erase], height=150))",
        "second = Chat(tools=[add, crunch, erase], webmcp=lambda t: t.name != 'erase', height=150)\nsecond",
        "Chat(tools=[erase], webmcp=True, height=150)",
    )
    notebook.run(1)
    notebook.run(2)
    expect_tools(page, "add", "add_2", "crunch")
    start(page, "add_2", a=1, b=1)
    assert outcome(page) == (False, "2")
    assert notebook.evaluate("len(chat.messages), len(second.messages)") == (0, 1)

    def clear(index):
        page.evaluate("(i) => jupyterapp.shell.currentWidget.content.widgets[i].model.outputs.clear()", index)

    clear(0)
    clear(2)
    expect_tools(page, "add")
    clear(1)
    expect_tools(page)

    page.evaluate("Object.defineProperty(document, 'modelContext', { value: undefined })")
    notebook.run(3)
    expect(notebook.chat).to_contain_text("WebMCP unsupported")
    assert notebook.errors == []
