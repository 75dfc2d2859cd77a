"""One scenario in every host that can be run without a desktop or an account."""

import secrets

import pytest
from playwright.sync_api import expect

from tests.support.hosts.voila import Voila
from tests.support.hosts.vscode import MODULES, THEMES, VSCode, build_page
from tests.support.jupyter import jupyter_server
from tests.support.lab import Notebook

CELL = "from tests.support.hosts.program import make_chat\nmake_chat(height=None)"
CANNOT_NEST = "can’t show ipywidgets"


@pytest.fixture(scope="module")
def webview_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("webview")
    build_page(folder)
    options = [f"--ServerApp.extra_static_paths={folder}"]
    with jupyter_server(tmp_path_factory.mktemp("jupyter"), options=options) as server:
        yield server


@pytest.fixture
def jupyterlab(lab):
    return lab(CELL)


@pytest.fixture
def notebook7(page, server):
    notebook = Notebook.of(page, server, [CELL], route="notebooks")
    notebook.errors.clear()  # Notebook throws while it loads its own settings, before any chat exists.
    notebook.run(0)
    yield notebook
    server.end_kernels()


@pytest.fixture
def voila(page, server):
    yield Voila.of(page, server, [CELL])
    server.end_kernels()


@pytest.fixture
def vscode(page, webview_server):
    yield VSCode.of(page, webview_server, [CELL])
    webview_server.end_kernels()


def stream(host):
    held, release = host.signal()
    host.play("First **half**", {"wait": held}, {"stream": " and then the rest."})
    expect(host.log.locator("strong")).to_have_text("half")
    expect(host.button("Stop")).to_be_visible()
    release()
    host.expect_reply("First half and then the rest.")


def pass_a_gate(host):
    path = host.server.folder / f"{secrets.token_hex(4)}.txt"
    host.play({"tool": "save", "args": {"path": path.name}})
    expect(host.call("save", "requires-action")).to_contain_text(path.name)
    assert not path.exists()
    host.button("Allow").click()
    host.expect_reply(f"Results: Wrote {path.name}")
    assert path.exists()


def fill_a_form(host):
    host.play({"tool": "pick_date", "args": {"prompt": "Which day?"}})
    host.chat.locator("input[type=date]").fill("2027-03-14")
    host.button("Submit").click()
    host.expect_reply('Results: "2027-03-14"')


def stop(host):
    host.play("This never ends", {"wait": "never"})
    last = host.chat.locator('[data-role="assistant"][data-last]')
    expect(last).to_contain_text("This never ends")
    host.button("Stop").click()
    expect(last).to_contain_text("Stopped")
    host.send("Still there?")
    host.expect_reply("You said: Still there?")


@pytest.mark.parametrize("name", ["jupyterlab", "notebook7", "voila", "vscode"])
@pytest.mark.usefixtures("browser")  # Named here, for the longer time limit that browser tests get.
def test_the_scenario(name, request):
    host = request.getfixturevalue(name)
    stream(host)

    host.play({"tool": "squares"})
    card = host.call("squares", "complete")
    expect(card.locator(".cs-slot")).to_contain_text("Area: 9")
    host.expect_reply("Results:")
    card.get_by_role("slider").press("End")
    expect(card.locator(".cs-slot")).to_contain_text("Area: 144")

    pass_a_gate(host)
    fill_a_form(host)
    stop(host)

    # The widget outlives the turns that followed it.
    card.get_by_role("slider").press("Home")
    expect(card.locator(".cs-slot pre")).to_have_text("Area: 1")
    assert [error.stack for error in host.errors] == []


CONTRAST = """async () => {
    for (const it of document.getAnimations()) if (it instanceof CSSTransition) it.finish();
    const { violations, passes } = await axe.run(".cellside", { runOnly: ["color-contrast"] });
    const nodes = (rules) => rules.flatMap((rule) => rule.nodes);
    const text = ({ target }) => {
        const element = document.querySelector(target[0]);
        return element.textContent.trim() || element.value;
    };
    return {
        faint: nodes(violations).map((node) => `${text(node)}: ${node.any[0].message}`),
        readable: nodes(passes).map(text),
    };
}"""
BACKGROUND = "(element) => getComputedStyle(element).backgroundColor"
# axe passes over text that it can't judge, so these must be among what it measured.
OURS = {"a name", "docs", "python", "'hi'", "Allow", "Deny", "Submit"}
NESTED = {"Front", "Back", "Typed", "42", "Pressed", "Primary", "Shut", "Warned", "Even row", "A link"}


def test_text_is_readable_in_vs_code_and_so_are_nested_widgets(vscode):
    vscode.page.set_viewport_size({"width": 900, "height": 1600})
    vscode.play(
        "Prose, `a name`, [docs](https://example.com)\n\n```python\nprint('hi', 1)\n```",
        {"tool": "sampler"},
        {"tool": "save", "args": {"path": "never.txt"}},
        {"tool": "pick_date", "args": {"prompt": "Which day?"}},
    )
    expect(vscode.chat.get_by_role("link", name="A link")).to_be_visible()
    expect(vscode.button("Submit")).to_be_visible()
    vscode.page.evaluate((MODULES / "axe-core" / "axe.min.js").read_text(encoding="utf-8"))
    for theme in THEMES:
        vscode.theme(theme)
        found = vscode.page.evaluate(CONTRAST)
        assert found["faint"] == [], theme
        assert set(found["readable"]) >= OURS | NESTED, theme
        assert vscode.chat.evaluate(BACKGROUND) == vscode.page.locator("body").evaluate(BACKGROUND), theme


def test_a_host_that_cannot_nest_widgets_says_so(vscode):
    vscode.page.evaluate("() => { window.manager.create_view = undefined }")
    vscode.play({"tool": "squares"})
    expect(vscode.call("squares", "complete")).to_contain_text(CANNOT_NEST)
    vscode.expect_reply("Results:")
    pass_a_gate(vscode)
    assert vscode.errors == []
