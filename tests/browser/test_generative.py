import re

from playwright.sync_api import expect

DASHBOARD = """
import asyncio, json, threading
import pandas as pd
from cellside import Chat, present, ui
from cellside.models import ToolCallDelta

sales = pd.DataFrame({"shop": ["North", "South"] * 15, "revenue": range(30)})
saved, go_on = [], threading.Event()

def save(values):
    if values["target"] < 10:
        raise ui.FieldError({"target": "Aim higher."})
    saved.append(values)

text = json.dumps({"type": "Card", "title": "Sales", "children": [
    {"type": "Fact", "label": "Total", "data": "sales", "column": "revenue", "aggregate": "sum"},
    {"type": "Chart", "data": "sales", "x": "shop", "y": ["revenue"]},
    {"type": "Table", "data": "sales"},
    {"type": "Form", "action": "save", "children": [
        {"type": "Select", "label": "Shop", "name": "shop", "options": ["North", "South"]},
        {"type": "Input", "label": "Target", "name": "target", "kind": "number"},
    ]},
]})

async def model(request):
    if request.messages[-1]["role"] == "tool":
        yield "There it is."
        return
    cut = text.index("Chart") + 3
    yield ToolCallDelta(0, "present", text[:cut])
    await asyncio.to_thread(go_on.wait)
    yield ToolCallDelta(0, args_text=text[cut:])

chat = Chat(model, tools=[present(data={"sales": sales}, actions=[save])])
chat
"""


def test_a_dashboard_streams_and_its_form_reaches_python(lab):
    notebook = lab(DASHBOARD)
    notebook.send("Show sales")
    card = notebook.call("present")
    expect(card).to_have_text("SalesTotal435Details")
    expect(card).to_have_attribute("data-status", "running")
    notebook.evaluate("go_on.set()")
    notebook.expect_reply("There it is.")

    chart = card.get_by_role("img", name="bar chart of sum of revenue by shop")
    chart.locator("[data-mark=bar] rect").last.hover()
    expect(chart.locator("[aria-label=tip]")).to_contain_text("sum of revenue: 225")

    for order in ("ascending", "descending"):
        card.get_by_role("button", name="revenue").click()
        expect(card.get_by_role("columnheader", name="revenue")).to_have_attribute("aria-sort", order)
    card.get_by_role("button", name="Next page").click()
    expect(card.locator("tbody tr").first).to_have_text("South19")

    card.get_by_label("Shop", exact=True).select_option("South")
    card.get_by_label("Target").fill("5")
    card.get_by_label("Target").press("Enter")
    expect(card.get_by_label("Target")).to_have_accessible_description("Aim higher.")
    card.get_by_label("Target").fill("50")
    notebook.button("Submit").click()
    expect(card.get_by_role("status")).to_contain_text("Submitted")
    assert notebook.evaluate("saved") == [{"shop": "South", "target": 50}]
    expect(card.locator("tbody tr").first).to_have_text("South19")
    assert notebook.errors == []


def test_model_and_person_move_one_slider_in_turn(lab):
    notebook = lab("""
        from ipywidgets import IntSlider, VBox
        from cellside import Chat, ScriptedModel, share

        bins = IntSlider(20, description="Bins")
        set_to = lambda value: {"tool": "update_bins", "args": {"value": value}}
        model = ScriptedModel([set_to(40), "Finer.", set_to(10), "Coarser."])
        VBox([bins, Chat(model, tools=[share(bins)]).widget])
    """)
    readout = notebook.page.locator(".widget-readout")
    notebook.send("Finer")
    notebook.expect_reply("Finer.")
    expect(readout).to_have_text("40")
    notebook.page.get_by_role("slider").press("ArrowRight")
    notebook.wait_for("bins.value == 41")
    notebook.send("Coarser")
    notebook.expect_reply("Coarser.")
    expect(readout).to_have_text("10")
    assert '{"value": 41}' in notebook.evaluate("model.requests[2].messages[-1]['content']")


def test_a_form_answers_and_code_runs_as_edited(lab):
    notebook = lab("""
        from cellside import Chat, ScriptedModel, kernel_tools, prompt_user

        n = 6
        form = {"type": "RadioGroup", "label": "Size", "options": ["Small", "Large"], "required": True}
        run = lambda code: {"tool": "run_python", "args": {"code": code}}
        ask = {"tool": "prompt_user", "args": form}
        model = ScriptedModel([ask, run("m = n * 2"), run("n / 0"), "Done."])
        Chat(model, tools=[prompt_user(), kernel_tools()])
    """)
    notebook.send("Go")
    notebook.chat.get_by_label("Large").check()
    notebook.button("Submit").click()
    expect(notebook.call("prompt_user", "complete").get_by_label("Large")).to_be_disabled()

    first, second = notebook.call("run_python").nth(0), notebook.call("run_python").nth(1)
    expect(first.locator(".cs-code pre span[class]", has_text=re.compile("^2$"))).to_be_visible()
    assert notebook.evaluate("model.requests[1].messages[-1]['content']") == '{"Size":"Large"}'
    notebook.button("Change arguments").click()
    first.get_by_role("textbox", name="Code").fill("%env CELLSIDE_TEST=on\nm = n * 7\nm")
    notebook.button("Allow").click()
    expect(first).to_have_attribute("data-status", "complete")
    assert notebook.evaluate("m") == 42
    code, printed, value = (
        first.get_by_text(text).last.bounding_box()["y"]
        for text in ("m = n", "env: CELLSIDE_TEST=on", re.compile("^42$"))
    )
    assert code < printed < value

    second.get_by_role("button", name="Allow", exact=True).click()
    notebook.expect_reply("Done.")
    expect(second).to_contain_text("ZeroDivisionError: division by zero")


def test_markup_and_urls_from_the_model_run_and_fetch_nothing(lab, server):
    notebook = lab(f"""
        from cellside import Chat, ScriptedModel, present

        url = "{server.url}/static/beacon.png"
        bad = f'<img src="{{url}}" onerror="window.ran=1"><a data-commandlinker-command="x">'
        texts = ["Header", "Text", "Caption", "Markdown", "Code", "Badge", "Alert"]
        layout = {{"type": "Card", "title": bad, "children": [
            *({{"type": kind, "text": bad}} for kind in texts),
            {{"type": "Markdown", "text": f"![a]({{url}}) [b](javascript:window.ran=1)"}},
            {{"type": "Image", "src": url}},
            {{"type": "Image", "src": "javascript:window.ran=1"}},
            {{"type": "Display", "media_type": "text/html", "content": bad}},
            {{"type": "Select", "label": bad, "options": [bad]}},
            {{"type": "Table", "columns": [bad], "rows": [[bad]]}},
            {{"type": "Chart", "title": bad, "columns": [bad, "n"], "rows": [[bad, 1]]}},
        ]}}
        Chat(ScriptedModel([{{"tool": "present", "args": layout}}, "Shown."], delay=0.002), tools=[present()])
    """)
    requests = []
    notebook.page.on("request", lambda request: requests.append(request.url))
    notebook.send("Go")
    notebook.expect_reply("Shown.")
    card = notebook.call("present")
    card.locator("[data-mark=bar] rect").hover()
    expect(card.locator("[aria-label=tip]")).to_contain_text("<img")
    expect(card.locator(".cs-ui-placeholder")).to_have_count(2)
    expect(card.get_by_role("cell")).to_contain_text("<img src=")
    expect(card.locator("img, iframe, [data-commandlinker-command], [href^=javascript]")).to_have_count(0)
    assert notebook.page.evaluate("window.ran") is None
    assert not [url for url in requests if "beacon" in url]
