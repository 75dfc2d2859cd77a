"""The default controls for every form of gate and question, and that all can use them."""

import re

from playwright.sync_api import expect

from tests.support.jupyter import ROOT

CHAT = """
from typing import Annotated, Literal
from pydantic import BaseModel, Field, field_validator
from cellside import Approval, Chat, ToolContext, human_tool, tool
from tests.support.puppet import puppet

def gated(name, gate):
    def body(ctx: ToolContext, size: Annotated[int, Field(le=100)] = 1):
        return f"ran {size}"
    return tool(body, name=name, needs_approval=gate)

class Guest(BaseModel):
    name: str
    age: Annotated[int, Field(ge=0)]
    @field_validator("name")
    @classmethod
    def capital(cls, name):
        if not name.istitle():
            raise ValueError("start with a capital")
        return name

@human_tool
def invite(prompt: str) -> Guest: ...

async def interview(ctx: ToolContext):
    return [await ctx.human("Go on?"), await ctx.human({"question": "How many?", "most": 9}, schema=int)]

options = [
    {"id": "wide", "kind": "allow-always", "label": "Trust it", "grants": ["every file"],
     "confirm": "Really?"},
    {"id": "later", "kind": "_later", "label": "Later", "description": "In the night"},
]
questions = [
    {"id": "where", "header": "Place", "prompt": "Where to?", "options": ["Oslo", "Rome"], "multiple": True},
    {"id": "why", "prompt": "Why go?"},
]
chat = Chat(puppet, height=700, suggestions=["Hello"], tools=[
    invite, interview,
    gated("plain", True),
    gated("choose", Approval(prompt="How?", display="select", options=options, dismissible=True)),
    gated("words", Approval(display="text")),
    gated("survey", Approval(display="questions", questions=questions)),
    gated("hurry", Approval(timeout=0.3)),
    gated("never", lambda args: Approval.deny("Too large")),
])
chat
"""


def tab_to(notebook, name):
    """Press Shift+Tab until the control has the focus, which must show."""
    target = notebook.button(name).last
    expect(target).to_be_visible()
    for _ in range(12):
        notebook.page.keyboard.press("Shift+Tab")
        if target.evaluate("(element) => element === document.activeElement"):
            assert target.evaluate("(element) => getComputedStyle(element).outlineStyle") == "solid"
            return
    raise AssertionError(f"{name} can't be reached by keyboard")


EXACT = """
from decimal import Decimal
from enum import IntEnum
from typing import Literal
from pydantic import BaseModel, Field, SecretStr, field_validator
from cellside import Chat, human_tool, tool
from tests.support.puppet import puppet

class Order(BaseModel):
    cents: int
    size: int = Field(10, validation_alias="pageSize")
    email: str | None = None
    @field_validator("cents")
    @classmethod
    def in_cents(cls, euros):
        return euros * 100

@tool(needs_approval=True)
def order(note: str, it: Order, extra: dict, id: int, pin: SecretStr, key: SecretStr = SecretStr("own")):
    global got
    got = [note, it.model_dump(exclude_unset=True), repr(extra), id]
    got += [pin.get_secret_value(), key.get_secret_value()]

class Answer(BaseModel):
    id: int
    owner: int = 2**62
    price: Decimal
    level: IntEnum("Level", "LOW VERY_HIGH")
    counts: dict[str, int]
    tags: list[Literal["a", "b"]] = Field(default_factory=lambda: ["b"])
    token: SecretStr = SecretStr("own")

@human_tool
def ask() -> Answer: ...

chat = Chat(puppet, height=None, tools=[order, ask])
chat
"""
LONG = 1234567890123456789


def test_exactly_what_a_form_shows_reaches_python(lab):
    notebook = lab(EXACT)
    field = notebook.chat.get_by_label
    args = {"note": "old", "it": {"cents": 5, "pageSize": 50}, "extra": {"id": LONG, "r": 1.0}, "id": LONG}
    notebook.play({"tool": "order", "args": {**args, "pin": "hunter2"}})
    notebook.button("Change arguments").click()
    expect(field("PageSize")).to_have_value("50")
    field("Note").fill("new")
    notebook.button("Allow").click()
    notebook.expect_reply("Results")
    extra = repr(args["extra"])
    assert notebook.evaluate("got") == ["new", {"cents": 500, "size": 50}, extra, LONG, "hunter2", "own"]

    notebook.play({"tool": "ask"})
    expect(notebook.chat.get_by_role("checkbox", name="b")).to_be_checked()
    notebook.chat.get_by_role("textbox", name="Id").fill(str(LONG))
    field("Price").fill("1.123456789012345670")
    field("Level").select_option(label="Very high")
    field("Counts").fill(f'{{"{LONG}": {LONG}}}')
    notebook.button("Submit").click()
    expect(notebook.call("ask", "complete")).to_be_visible()
    notebook.run_python("it = chat.messages[-1].tool_calls[0].result")
    assert notebook.evaluate(
        "it.id, it.owner, str(it.price), it.level.name, it.counts, it.tags, it.token.get_secret_value()"
    ) == (LONG, 2**62, "1.123456789012345670", "VERY_HIGH", {str(LONG): LONG}, ["b"], "own")


def test_a_plain_gate(lab):
    notebook = lab(CHAT)
    keyboard, status = notebook.page.keyboard, notebook.chat.locator(".cs-hidden-text[role=status]")
    notebook.play({"tool": "plain"})
    expect(notebook.call("plain", "requires-action").locator("dl")).to_have_text("size1")
    expect(status).to_have_text("Waiting for you: Allow plain to run?")
    tab_to(notebook, "Give a reason")
    keyboard.press("Enter")
    expect(notebook.chat.get_by_label("Reason")).to_be_focused()
    keyboard.type("not today")
    keyboard.press("Tab")
    keyboard.press("Tab")
    tab_to(notebook, "Allow")
    notebook.button("Deny").press("Enter")
    notebook.expect_reply("Reason: not today")
    expect(notebook.composer).to_be_focused()
    expect(status).to_contain_text("Results")

    notebook.play({"tool": "plain"})
    notebook.button("Change arguments").click()
    notebook.chat.get_by_label("Size").fill("42")
    notebook.button("Allow").click()
    notebook.expect_reply("ran 42")
    expect(notebook.call("plain").last).to_contain_text("arguments changed")

    notebook.play({"tool": "plain"})
    expect(notebook.button("Allow")).to_be_visible()
    notebook.send("Ignore that")
    notebook.expect_reply("You said: Ignore that")
    expect(notebook.call("plain", "incomplete")).to_contain_text("Approval cancelled")
    expect(notebook.button("Allow")).to_have_count(0)

    notebook.play({"tool": "plain"})
    notebook.button("Always approve").click()
    notebook.expect_reply("ran 1")
    notebook.play({"tool": "plain", "args": {"size": 2}})
    notebook.expect_reply("ran 2")
    expect(notebook.call("plain").last).to_contain_text("automatic")
    notebook.button("Tools").click()
    notebook.button("Revoke").click()
    expect(notebook.button("Revoke")).to_have_count(0)
    notebook.button("Close").press("Escape")
    expect(notebook.button("Tools")).to_be_focused()
    assert notebook.evaluate("chat.remembered") == {}


def test_every_other_form(lab):
    notebook = lab(CHAT)
    chat = notebook.chat
    notebook.play({"tool": "choose"})
    chat.get_by_role("button", name="Later").click()
    notebook.expect_reply("The user chose: Later")
    notebook.play({"tool": "choose"})
    notebook.button("Dismiss").click()
    notebook.expect_reply("denied")
    notebook.play({"tool": "choose"})
    chat.get_by_role("button", name=re.compile("Trust it.*every file")).click()
    expect(chat).to_contain_text("Really?")
    assert notebook.evaluate("len(chat.pending)") == 1
    notebook.button("Confirm").click()
    notebook.expect_reply("The user chose: Trust it")

    notebook.play({"tool": "words"})
    chat.get_by_label("Your answer").fill("carefully")
    notebook.button("Submit").click()
    notebook.expect_reply("The user wrote: carefully")

    notebook.play({"tool": "survey"})
    chat.get_by_label("Rome").check()
    notebook.button("Submit").click()
    expect(notebook.log.get_by_role("alert")).to_have_text("Question 'why' is unanswered.")
    chat.get_by_role("textbox", name="Why go?").fill("pasta")
    notebook.page.keyboard.press("Enter")
    notebook.expect_reply("ran 1")
    expect(notebook.call("survey").locator(".cs-receipt")).to_contain_text("Where to?RomeWhy go?pasta")

    notebook.play({"tool": "hurry"})
    expect(notebook.call("hurry", "incomplete")).to_contain_text("Approval expired")
    notebook.expect_reply("not a denial")
    notebook.play({"tool": "never"})
    expect(notebook.call("never").locator(".cs-receipt")).to_have_text("DeniedautomaticToo large")


def test_human_tools_and_interrupts(lab):
    notebook = lab(CHAT)
    chat = notebook.chat
    notebook.play({"tool": "invite", "args": {"prompt": "Who comes?"}})
    chat.get_by_label("Name").fill("ada")
    chat.get_by_role("textbox", name="Age", exact=True).fill("36")
    notebook.button("Submit").click()
    expect(chat.get_by_label("Name")).to_have_accessible_description(re.compile("start with a capital"))
    chat.get_by_label("Name").fill("Ada")
    notebook.button("Submit").click()
    notebook.expect_reply('{"name":"Ada","age":36}')
    expect(notebook.call("invite").locator(".cs-receipt")).to_contain_text("NameAdaAge36")

    notebook.play({"tool": "invite", "args": {"prompt": "Anyone else?"}})
    notebook.button("Decline").click()
    notebook.expect_reply("declined to answer")
    expect(notebook.call("invite").last.get_by_role("button")).to_contain_text("Declined")

    notebook.play({"tool": "interview"})
    notebook.button("Deny").click()
    expect(notebook.call("interview", "requires-action")).to_contain_text("How many?")
    notebook.log.get_by_role("textbox").fill("4")
    notebook.button("Submit").click()
    notebook.expect_reply("[false,4]")
    expect(notebook.call("interview").locator(".cs-receipt")).to_have_text(["Go on?No", "How many?4"])


AUDIT = """async () => {
    const { violations } = await axe.run(".cellside");
    return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}"""


def test_no_serious_accessibility_violation_light_or_dark(lab):
    notebook = lab(CHAT.replace("height=700", "height=None"))
    page = notebook.page
    page.set_viewport_size({"width": 1100, "height": 2400})
    page.add_script_tag(path=ROOT / "js/node_modules/axe-core/axe.min.js")
    expect(notebook.button("Hello")).to_be_visible()
    assert page.evaluate(AUDIT) == []
    notebook.play("مرحبا بالعالم\n\n[A link](https://example.org) and `code`", {"tool": "missing"})
    notebook.expect_reply("Results")
    assert notebook.log.locator("p").first.evaluate("(p) => getComputedStyle(p).direction") == "rtl"
    notebook.play(*({"tool": name} for name in ["plain", "choose", "words", "survey", "never", "interview"]))
    expect(notebook.call("interview", "requires-action")).to_be_visible()
    try:
        for theme in ("Dark", "Light"):
            notebook.theme(theme)
            assert page.evaluate(AUDIT) == []
            notebook.button("Tools").click()
            assert page.evaluate(AUDIT) == []
            notebook.button("Close").click()
    finally:
        notebook.theme("Light")

    page.emulate_media(reduced_motion="reduce")
    notebook.play({"wait": "for-ever"})
    expect(notebook.chat.locator(".cs-waiting")).to_have_css("animation-name", "none")
