import asyncio
import sys

import ipywidgets as widgets
import pytest
from ipywidgets.widgets.widget import _instances

from cellside import ToolContext, Toolkit, human_tool, tool, ui
from cellside.models import Data
from tests.support.chats import paused, run_one, scripted, settled, tidy, until, use  # noqa: F401


def saying(text):
    return lambda part: ui.Text(text)


def drawn(part):
    return part.card and str(part.card.nodes)


async def test_a_chats_renderer_beats_the_tools_own_which_beats_the_fallback():
    one = tool(lambda: 1, name="one")
    chat = scripted(tools=Toolkit(one).prefixed("my_"))
    await chat.call("my_one")
    chat.renderers.tool("one", saying("Unprefixed"))
    assert (await settled(chat)).card is None
    with chat.renderers.tool("*", saying("Fallback")):
        assert "Fallback" in drawn(await settled(chat))
    assert (await settled(chat)).card is None
    chat.renderers.tool("*", saying("Fallback"))
    for text in ("Own", "Rewritten"):
        one.render(saying(text))
        assert text in drawn(await settled(chat))
    undo = [chat.renderers.tool("my_one", saying(text)) for text in ("Earlier", "Later")]
    for text in ("Earlier", "Later"):
        assert text in drawn(await settled(chat))
        undo.pop(0)()
    assert "Rewritten" in drawn(await settled(chat))


async def test_a_renderer_runs_before_the_tool_between_its_yields_and_at_the_end():
    events = []

    @tool(render=lambda call: events.append((call.status, call.result, call.timing is not None)))
    def count():
        for n in (1, 2):
            events.append("work")
            yield n

    await run_one(count)
    assert events[events.index("work") - 1 :] == [
        ("running", None, True),
        "work",
        ("running", 1, True),
        "work",
        ("running", 2, True),
        ("complete", 2, True),
    ]


async def test_a_renderer_rests_while_its_call_does_not_change():
    renders = []

    @human_tool(render=lambda call: renders.append(call) or widgets.Text())
    def name() -> str: ...

    chat, _ = await paused(name)
    before = len(renders)
    chat.tools.add(tool(lambda: 1, name="other", render=saying("Other")))
    await chat.call("other")
    assert len(renders) == before


async def test_kept_widgets_last_and_the_rest_of_an_old_tree_is_closed():
    mine, trees = widgets.Label(), []

    @human_tool
    def name() -> str: ...

    @name.render
    def _(call):
        field, button = call.keep("field", widgets.Text), widgets.Button()
        button.on_click(lambda _: call.add_result(field.value))
        trees.append(widgets.VBox([field, button, mine]))
        return trees[-1]

    chat, _ = await paused(name)
    field, button, _ = trees[-1].children
    field.value = "Ada"
    button.click()
    assert (await settled(chat)).result == "Ada"
    assert trees[-1].children[0] is field
    assert [w.comm for w in (trees[0], button, button.layout, button.style)] == [None] * 4
    assert all(w.comm for w in (field, field.layout, mine, trees[-1]))


@pytest.mark.parametrize("end", ["clear", "close"])
async def test_no_widget_is_left_and_the_users_own_stay_open(end):
    from IPython.display import HTML

    mine, made_for_later = widgets.IntSlider(), []
    before = set(_instances)

    @tool(render=lambda call: [widgets.HBox([call.keep(1, widgets.Text), widgets.Button(), mine]), HTML("x")])
    def rendered(): ...

    def returned():
        return widgets.VBox([mine, widgets.interactive(lambda n=1: print(n))])

    def elsewhere():
        made_for_later.append(widgets.Layout())

    step = [use("rendered"), use("returned")] * 50 + [use("elsewhere")]
    chat = scripted(step, "Done", tools=[rendered, returned, elsewhere])
    await chat.ask("Go")
    assert len(_instances) > len(before) + 500
    getattr(chat, end)()
    assert set(_instances) - before == {made_for_later[0].model_id}
    assert all(w.comm for w in (mine, mine.layout, mine.style))


@pytest.mark.parametrize(
    "render", [lambda call: 1 / 0, lambda call: ui.Text(no_such_prop=1), lambda call: exit()]
)
async def test_a_renderer_that_raises_gives_the_default_card_and_the_run_goes_on(render):
    call = await run_one(tool(lambda: 1, name="one", render=render))
    assert (call.done, call.card.custom) == (True, False)
    assert "test_rendering.py" in call.card.error


@pytest.mark.parametrize("failures", [False, True])
@pytest.mark.parametrize("fate", ["raises", "denied", "cancelled"])
async def test_a_call_that_went_wrong_gets_the_default_card_unless_asked_for(fate, failures):
    broken = tool(lambda: 1 / 0, name="broken", needs_approval=True)
    broken.render(failures=failures)(saying("Checking…"))
    chat, call = await paused(broken)
    chat.stop() if fate == "cancelled" else call.respond_to_approval(fate == "raises")
    assert bool(drawn(await settled(chat))) == failures


@pytest.mark.parametrize("controls", [True, False])
async def test_the_default_controls_stay_unless_the_renderer_takes_them_over(controls):
    gated = tool(lambda: 1, name="gated", needs_approval=True)
    gated.render(controls=controls)(saying("Sure?"))
    chat, call = await paused(gated)
    assert (call.card.custom, call.card.controls) == (True, controls)
    gated.render(controls=controls)(lambda call: 1 / 0)
    assert (await settled(chat)).card.controls


async def test_a_caption_that_exits_leaves_the_default_card():
    call = await run_one(tool(lambda: 1, name="one", render_text=("Working", lambda call: sys.exit())))
    assert (call.result, call.card.title) == (1, None)
    assert "SystemExit" in call.card.error


async def test_render_text_captions_the_default_card_and_render_beats_it():
    captions = ("Waiting", lambda call: f"Ended with {call.result}")
    gated = tool(lambda: 1, name="gated", needs_approval=True, render_text=captions)
    chat, call = await paused(gated)
    assert call.card.title == "Waiting"
    chat.stop()
    assert (await settled(chat)).card.title == "Ended with None"
    gated.render(failures=True)(saying("Drawn"))
    assert (await settled(chat)).card.title is None


@pytest.mark.parametrize(
    ("value", "options", "standalone"),
    [
        (1, {}, False),
        (1, {"display": "standalone"}, True),
        (1, {"render": saying("x")}, True),
        (1, {"render": lambda call: None}, False),
        (1, {"render": saying("x"), "display": "inline"}, False),
        (ui.Text("x"), {}, True),
    ],
)
async def test_what_is_visual_stands_alone(value, options, standalone):
    card = (await run_one(tool(lambda: value, name="get", **options))).card
    assert bool(card and card.standalone) == standalone


async def test_data_parts_find_their_renderer_and_stay_from_the_model():
    def scan(ctx: ToolContext):
        ctx.emit("hit", {"private": 1})

    chat = scripted([Data("note", "private"), use("scan")], "Done", tools=[scan])
    await chat.ask("Go")
    note, _, hit, _ = chat.messages[-1].parts
    assert (note.card, note.preview, hit.data) == (None, "private", {"private": 1})
    assert "private" not in str(chat.model.requests[-1].messages)
    chat.renderers.data("*", saying("Fallback"))
    chat.renderers.data("hit", lambda part: ui.Text(f"Hit {part.data['private']}"))
    await chat.wait()
    note, _, hit, _ = chat.messages[-1].parts
    assert "Fallback" in drawn(note)
    assert "Hit 1" in drawn(hit)


def nested(depth):
    node = ui.Text("Leaf")
    for _ in range(depth - 1):
        node = ui.Col(node)
    return node


@pytest.mark.parametrize(
    ("tree", "limit"),
    [
        (lambda: nested(64), None),
        (lambda: nested(65), "64"),
        (lambda: ui.Col(*[ui.Divider()] * 9_999), None),
        (lambda: ui.Col(*[ui.Divider()] * 10_000), "10,000"),
    ],
)
async def test_a_tree_past_a_limit_gives_a_message_that_names_it(tree, limit):
    card = (
        await run_one(tool(lambda: 1, name="one", render=lambda call: tree() if call.done else None))
    ).card
    assert limit in card.error if limit else card.error is None


async def test_a_preliminary_result_is_drawn_while_the_tool_goes_on():
    async def draft():
        yield ui.Text("Half")
        await asyncio.Event().wait()

    chat = scripted(use("draft"), tools=[draft])
    chat.send("Go")
    await until(lambda: "Half" in str([drawn(c) for c in chat._session.thread.branch[-1].tool_calls]))
