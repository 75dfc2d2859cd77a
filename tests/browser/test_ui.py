import subprocess
import sys

import nbformat
from playwright.sync_api import expect

from cellside import ui
from tests.support.jupyter import ROOT

AXE = ROOT / "js" / "node_modules" / "axe-core" / "axe.min.js"
VIOLATIONS = """async () => (await axe.run(".cs-ui")).violations.flatMap(
    (violation) => violation.nodes.map((node) => `${violation.id}: ${node.html.slice(0, 150)}`))"""
OVERFLOWING = """() => [...document.querySelectorAll(".cs-ui")]
    .filter((tree) => tree.scrollWidth > tree.clientWidth + 1).map((tree) => tree.textContent.slice(0, 40))"""


def test_the_gallery_has_every_component_and_is_accessible_and_narrow(lab):
    gallery = nbformat.read(ROOT / "notebooks" / "gallery.ipynb", 4)
    source = [cell.source for cell in gallery.cells if cell.cell_type == "code"]
    assert not [name for name in ui.COMPONENTS if f"ui.{name}(" not in "".join(source)]
    notebook = lab("\n".join(source).replace("await show(", "await present_here(").replace(
        "penguins = load_penguins()",
        "penguins = load_penguins()\nasync def present_here(*a, **k): display(await show(*a, **k))",
    ))  # fmt: skip
    page = notebook.page
    expect(page.locator(".cs-ui-plot > svg")).to_have_count(7)
    expect(page.locator(".cs-ui .widget-slider")).to_have_count(1)
    expect(page.locator(".cs-ui-placeholder")).to_have_count(0)

    page.get_by_role("button", name="Dream").click()
    notebook.wait_for("opened == ['Dream']")
    page.get_by_role("tab", name="Islands").press("ArrowRight")
    expect(page.get_by_role("tabpanel", name="Notes")).to_contain_text("A column stacks")

    page.add_script_tag(path=AXE)
    # The slider is ipywidgets' own.
    assert [fault for fault in page.evaluate(VIOLATIONS) if "noUi" not in fault] == []
    page.add_style_tag(content=".cellside { width: 360px }")
    page.wait_for_function(f"!({OVERFLOWING})().length")
    assert notebook.errors == []


def expect_inside(card, selector):
    card.page.wait_for_function(
        """([card, selector]) => {
            const outer = card.getBoundingClientRect();
            const inner = card.querySelector(selector).getBoundingClientRect();
            return inner.width > 50 && inner.height > 50 && inner.right <= outer.right;
        }""",
        arg=[card.element_handle(), selector],
    )


def test_plotly_fits_its_card_and_stays_interactive(lab):
    notebook = lab("""
        import plotly.graph_objects as go
        from cellside import Chat, ScriptedModel, ui

        clicked = []

        def plot():
            figure = go.FigureWidget(layout={"height": 260})
            figure.add_bar(x=[1, 2, 3], y=[3, 1, 2])
            figure.data[0].on_click(lambda trace, points, state: clicked.append(points.xs))
            return ui.Row(ui.Card(figure), ui.Card("Beside it"))

        Chat(ScriptedModel([{"tool": "plot"}, "A plot."]), tools=[plot])
    """)
    notebook.send("Plot")
    notebook.expect_reply("A plot.")
    card = notebook.chat.locator(".cs-ui-card").first
    expect(card.locator(".bars .point")).to_have_count(3)
    expect_inside(card, ".main-svg")
    card.locator(".bars .point").nth(1).click(force=True)  # Plotly's own overlay takes the click.
    notebook.wait_for("clicked == [[2]]")


LIBRARIES = """
import altair as alt, bqplot.pyplot as bq, matplotlib.pyplot as plt, pandas as pd
from cellside import Chat, ScriptedModel, present

df, made = pd.DataFrame({"x": [1, 2, 3], "y": [3, 1, 2]}), {}

def Altair():
    pick = alt.selection_point(name="pick", fields=["x"])
    chart = alt.Chart(df).mark_bar().encode(x="x:O", y="y").add_params(pick).properties(height=150)
    made["altair"] = alt.JupyterChart(chart, embed_options={"renderer": "svg"})
    return made["altair"]

def Bqplot():
    figure = bq.figure(layout={"height": "260px"})
    made["bqplot"] = bq.bar(df.x, df.y, interactions={"click": "select"})
    return figure

def Matplotlib():
    return plt.subplots(figsize=(9, 2))[0]

alt.JupyterChart.enable_offline()
components = [Altair, Bqplot, Matplotlib]
cards = [{"type": "Card", "children": [{"type": f.__name__}]} for f in components]
turns = [{"tool": "present", "args": {"type": "Row", "children": cards}}, "Three plots."]
Chat(ScriptedModel(turns, delay=0.01), tools=[present(components=components)], height=700)
"""


def test_altair_bqplot_and_matplotlib_fit_and_stay_interactive(lab, tmp_path):
    # Without this, Altair's widget would fetch its scripts from a CDN.
    install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", sys.executable, "--no-deps"]
    subprocess.run([*install, "--target", tmp_path, "vl-convert-python"], check=True)
    notebook = lab(f"import sys; sys.path.append({str(tmp_path)!r}){LIBRARIES}")
    notebook.send("Plot")
    notebook.expect_reply("Three plots.")
    altair, bqplot, matplotlib = (notebook.chat.locator(".cs-ui-card").nth(at) for at in range(3))

    altair.locator(".mark-rect path").nth(2).click()
    notebook.wait_for("made['altair'].selections.pick.value == [{'x': 3}]")
    bqplot.locator("rect.bar").first.click()
    notebook.wait_for("made['bqplot'].selected is not None and list(made['bqplot'].selected) == [0]")
    expect_inside(altair, "svg.marks")
    expect_inside(bqplot, "svg.svg-figure")
    expect_inside(matplotlib, "img")


def test_saved_html_gets_its_height_when_its_tab_is_opened(lab):
    notebook = lab("""
        from IPython.display import HTML
        from cellside import Chat, ScriptedModel, tool, ui

        tall = HTML("<div style='height: 200px'>Tall</div>")
        tabs = tool(lambda: 1, name="tabs", render=lambda call: ui.Tabs("Short", tall, labels=["A", "B"]))
        first = Chat(ScriptedModel([]), tools=[tabs], path="tabs.json")
        await first.call("tabs")
        first.close()
        Chat(ScriptedModel([]), path="tabs.json")
    """)
    frame = notebook.chat.locator("iframe")
    expect(frame.content_frame.get_by_text("Tall")).to_be_attached()
    notebook.chat.get_by_role("tab", name="B").click()
    expect(frame).to_have_css("height", "216px")
