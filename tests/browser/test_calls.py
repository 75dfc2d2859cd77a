"""What a call looks like, from its first argument to its result."""

import re

from playwright.sync_api import expect

PRELUDE = """
import asyncio, ipywidgets, matplotlib.pyplot as plt
from IPython.display import HTML, display
from cellside import Chat, ScriptedModel, ToolContext, ToolResult, agent_tool, tool, ui
from tests.support.puppet import puppet, until_exists
"""


def test_the_default_card(lab):
    notebook = lab(
        PRELUDE,
        """
        import polars
        def total(values: list[float], label: str = "sum"):
            print("<b>adding</b>")
            return {"sum": sum(values), "spread": float("nan")}
        def broken():
            return 1 / 0
        def draw(title: str):
            plt.figure(figsize=(2, 1)); plt.title(title); plt.plot([1, 2])
        def rich():
            return HTML("<em>as in a cell</em>")
        def rows():
            return polars.DataFrame({"n": range(1_000_000)})
        Chat(puppet, tools=[total, broken, draw, rich, rows], height=800)
        """,
    )
    notebook.run(1)
    notebook.play({"tool": "total", "args": {"values": [1, 2]}}, {"tool": "broken"}, {"tool": "missing"})
    notebook.expect_reply("Results")
    group, total = notebook.chat.locator(".cs-group"), notebook.call("total", "complete")
    expect(group).to_contain_text(re.compile("3 tool calls.*2 failed"))
    expect(total).to_be_hidden()
    group.get_by_role("button").click()
    expect(total).not_to_contain_text("adding")
    total.get_by_role("button").click()
    expect(total).to_contain_text(re.compile(r"label\s*sum.*<b>adding</b>.*spreadNaN", re.S))
    expect(notebook.call("missing")).to_contain_text("There is no tool named 'missing'")
    notebook.call("broken").get_by_role("button").click()
    expect(notebook.call("broken")).to_contain_text(re.compile("return 1 / 0.*ZeroDivisionError", re.S))

    notebook.play(*({"tool": "draw", "args": {"title": t}} for t in "AB"), {"tool": "rich"}, {"tool": "rows"})
    figures = notebook.call("draw").locator("img")
    expect(figures).to_have_count(2)
    assert figures.first.get_attribute("src") != figures.last.get_attribute("src")
    expect(notebook.call("rich").locator("em")).to_have_text("as in a cell")
    notebook.call("rows").get_by_role("button", name="Last page").click()
    expect(notebook.call("rows")).to_contain_text(re.compile("999,?999"))
    assert not [output for output in notebook.outputs(1) if "image/png" in output.get("data", {})]


def test_render_functions(lab):
    notebook = lab(
        PRELUDE,
        """
        from cellside.models import ToolCallDelta
        async def slowly(request):
            if request.messages[-1]["role"] == "user":
                yield ToolCallDelta(0, "weather", '{"city": "Os')
                await until_exists("rest-of-arguments")
                yield ToolCallDelta(0, args_text='lo"}')
                yield ToolCallDelta(1, "captioned")
        @tool
        async def weather(city: str, ctx: ToolContext):
            ctx.progress(1, 4, "Fetching")
            ctx.emit("station", {"name": "Blindern"})
            yield "cloudy?"
            await until_exists("forecast")
            yield "sunny"
        clicks = []
        @weather.render
        def _(call):
            note = call.keep("note", lambda: ipywidgets.Text(placeholder="note"))
            state = call.result or f"{call.args.get('city')} ({call.args_status.get('city')})"
            return ui.Card(ui.Fact("Now", state), note, ui.Button("Pin", on_click=lambda: clicks.append(1)))
        captions = ("Counting", lambda call: f"Counted {call.result}")
        captioned = tool(lambda: 1, name="captioned", render_text=captions)
        chat = Chat(slowly, tools=[weather, captioned])
        chat
        """,
    )
    notebook.run(1)
    notebook.send("Weather?")
    card = notebook.call("weather")
    expect(card).to_contain_text("Os (streaming)")
    expect(notebook.call("captioned")).to_have_count(0)
    card.get_by_placeholder("note").press_sequentially("half-typ")
    (notebook.server.folder / "rest-of-arguments").touch()
    expect(card).to_contain_text(re.compile("Fetching25%.*cloudy"))
    expect(notebook.chat.locator('[data-name="station"]')).to_contain_text("Blindern")
    expect(notebook.call("captioned")).to_contain_text("Counted 1")
    (notebook.server.folder / "forecast").touch()
    expect(notebook.call("weather", "complete")).to_contain_text("sunny")
    expect(card.get_by_role("progressbar")).to_have_count(0)
    notebook.page.keyboard.type("ed")
    expect(card.get_by_placeholder("note")).to_have_value("half-typed")
    notebook.button("Pin").click()
    notebook.wait_for("clicks == [1]")

    notebook.page.keyboard.press("Tab")
    expect(notebook.button("Details of weather")).to_be_focused()
    notebook.page.keyboard.press("Enter")
    expect(card.locator(".cs-details")).to_contain_text(re.compile("cityOslo.*Resultsunny"))

    notebook.run_python("chat.renderers.data('station', lambda part: ui.Badge('At ' + part.data['name']))")
    expect(notebook.log).to_contain_text("At Blindern")
    notebook.run_python("weather.render(lambda call: call.nothing)")
    expect(card).to_contain_text(re.compile("Its render function failed.*AttributeError", re.S))


def test_output_lands_in_its_own_card_while_a_cell_prints(lab):
    notebook = lab(
        PRELUDE,
        """
        async def talk(name: str):
            print(name, 1)
            await until_exists("cell-printed")
            print(name, 2)
        chat = Chat(puppet, tools=[tool(talk, display="standalone")])
        chat
        """,
        "print('cell 1'); open('cell-printed', 'w').close(); await chat.wait(); print('cell 2')",
    )
    notebook.run(1)
    notebook.play({"tool": "talk", "args": {"name": "a"}}, {"tool": "talk", "args": {"name": "b"}})
    cards = notebook.call("talk")
    for index in range(2):
        cards.nth(index).get_by_role("button").click()
    expect(cards.locator(".cs-stream")).to_have_text(["a 1", "b 1"])
    elapsed = cards.first.locator(".cs-elapsed")
    expect(elapsed).not_to_have_text(elapsed.text_content())
    assert notebook.run(2) == "cell 1\ncell 2\n"
    expect(cards.locator(".cs-stream")).to_have_text(["a 1 a 2", "b 1 b 2"])


def test_a_gate_inside_a_sub_agent(lab):
    notebook = lab(
        PRELUDE,
        """
        @tool(needs_approval=True)
        def erase(path: str): return "erased"
        inner = ScriptedModel([["Let me look.", {"tool": "erase", "args": {"path": "old"}}], "All tidy."])
        chat = Chat(puppet, tools=[agent_tool("janitor", "Tidies up.", model=inner, tools=[erase])])
        chat
        """,
    )
    notebook.run(1)
    notebook.play({"tool": "janitor", "args": {"task": "Tidy"}})
    expect(notebook.call("janitor", "running")).to_contain_text(re.compile("Let me look.*Asked by janitor"))
    assert notebook.evaluate("[call.name for call in chat.pending]") == ["erase"]
    notebook.button("Allow").click()
    notebook.expect_reply("Results: All tidy.")


def test_a_providers_search_is_drawn_with_its_citations(lab):
    notebook = lab("""
        from cellside import Chat, ScriptedModel
        from cellside.models import ExternalCall, Source
        turn = [ExternalCall("1", "web_search", {"query": "penguins"}, "3 pages"), "They swim."]
        sources = [Source("https://example.org/a", "Penguins"), Source("javascript:1", "Bad")]
        Chat(ScriptedModel([turn + sources]))
    """)
    notebook.send("Search")
    expect(notebook.call("web_search", "complete")).to_contain_text("penguins")
    expect(notebook.log.get_by_role("link")).to_have_attribute("href", "https://example.org/a")
    expect(notebook.log).to_contain_text("Bad")


def test_the_tools_panel_and_the_model_picker(lab):
    notebook = lab("""
        import os
        from cellside import Chat
        from tests.support.providers import OllamaServer
        ollama = OllamaServer("From Ollama.")
        os.environ.update(OLLAMA_HOST=ollama.url, OLLAMA_API_KEY=ollama.options["api_key"])
        def double(n: int):
            "Twice as much."
            return 2 * n
        chat = Chat(tools=[double])
        chat
    """)
    notebook.button("double").click()
    notebook.chat.get_by_role("dialog").get_by_role("textbox").fill("21")
    notebook.button("Run").click()
    notebook.call("double", "complete").get_by_role("button").click()
    expect(notebook.call("double")).to_contain_text("42")

    notebook.send("Hello")
    expect(notebook.log.get_by_role("alert")).to_contain_text("No model is chosen")
    notebook.button("Choose a model").click()
    expect(notebook.chat.get_by_role("button", name=re.compile("^local"))).to_be_visible()
    notebook.chat.get_by_role("button", name="ollama_chat/").first.click()
    expect(notebook.chat.locator(".cs-model")).to_contain_text("ollama_chat/")
    notebook.button("Retry").click()
    expect(notebook.log).to_contain_text("From Ollama.", timeout=90_000)
    assert notebook.evaluate("len(ollama.requests), '42' in str(ollama.requests)") == (1, False)
