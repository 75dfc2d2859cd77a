"""A notebook that is open in JupyterLab, driven as a person would drive it."""

import ast
import json
import secrets
import textwrap

from playwright.sync_api import expect

from tests.support.jupyter import wait_for

PANEL = "window.jupyterapp.shell.currentWidget"
IS_READY = f"""() => {{
    const kernel = window.jupyterapp && {PANEL}?.sessionContext?.session?.kernel;
    return kernel?.connectionStatus === "connected" && kernel.status === "idle"
        && {PANEL}.content.widgets.length;
}}"""

EVALUATE = f"""async (expression) => {{
    const request = {{ code: "", silent: true, user_expressions: {{ value: `repr((${{expression}}))` }} }};
    const reply = await {PANEL}.sessionContext.session.kernel.requestExecute(request).done;
    return reply.content.user_expressions.value;
}}"""


class Notebook:
    def __init__(self, page, server, name, route=None):
        self.page, self.server, self.name = page, server, name
        self.errors = []
        """Uncaught exceptions in the page."""
        page.on("pageerror", lambda error: self.errors.append(error))
        route = route or f"lab/workspaces/{secrets.token_hex(4)}/tree"
        page.goto(f"{server.url}/{route}/{name}?token={server.token}")
        self.wait_until_ready()

    @classmethod
    def of(cls, page, server, cells, kernel="python3", route=None):
        cells = [textwrap.dedent(cell).strip() for cell in cells]
        return cls(page, server, server.write_notebook(cells, kernel), route)

    def wait_until_ready(self):
        self.page.wait_for_function(IS_READY, timeout=90_000)
        self.page.evaluate("window.jupyterapp.restored.then(() => window.jupyterapp.shell.collapseLeft())")

    @property
    def chat(self):
        return self.page.locator(".cellside").first

    @property
    def composer(self):
        return self.chat.get_by_role("textbox", name="Message", exact=True)

    @property
    def log(self):
        return self.chat.get_by_role("log")

    def button(self, name):
        return self.chat.get_by_role("button", name=name, exact=True)

    def call(self, name, status=None):
        return self.chat.locator(f'[data-tool="{name}"]' + (f'[data-status="{status}"]' if status else ""))

    def cell(self, index):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def send(self, text):
        self.composer.fill(text)
        self.composer.press("Enter")

    def play(self, *script):
        """Send a script to the model in tests.support.puppet."""
        self.send(json.dumps(script))

    def signal(self):
        """A file's name for the kernel to wait on, and what makes that file."""
        name = secrets.token_hex(4)
        return name, (self.server.folder / name).touch

    def expect_reply(self, text):
        """The last message is finished, and holds `text`."""
        expect(
            self.chat.locator('[data-role="assistant"][data-last][data-state="complete"]')
        ).to_contain_text(text)

    def command(self, name, args=None):
        self.page.evaluate(
            "([name, args]) => window.jupyterapp.commands.execute(name, args)", [name, args or {}]
        )

    def start(self, index):
        """Run a cell, and return while it may still be running."""
        self.page.evaluate(
            f"""(index) => {{
                {PANEL}.content.activeCellIndex = index;
                (window.cellRuns ??= {{}})[index] = window.jupyterapp.commands.execute("notebook:run-cell");
            }}""",
            index,
        )

    def finish(self, index):
        """Wait for a started cell to end, and return its text output."""
        self.page.evaluate("(index) => window.cellRuns[index].then(() => null)", index)
        return self.output(index)

    def run(self, index):
        """Run a cell to its end. It must not raise."""
        self.start(index)
        text = self.finish(index)
        assert not [output for output in self.outputs(index) if output["output_type"] == "error"], text
        return text

    def outputs(self, index):
        return self.page.evaluate(f"(index) => {PANEL}.content.widgets[index].model.outputs.toJSON()", index)

    def output(self, index):
        return "".join(
            "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
            + (f"{output['ename']}: {output['evalue']}" if "ename" in output else "")
            for output in self.outputs(index)
        )

    def evaluate(self, expression):
        """The value of a Python expression in the kernel. Its repr must be a literal."""
        reply = self.page.evaluate(EVALUATE, expression)
        assert reply["status"] == "ok", f"{reply.get('ename')}: {reply.get('evalue')}"
        return ast.literal_eval(ast.literal_eval(reply["data"]["text/plain"]))

    def run_python(self, code):
        """Run statements in the kernel, outside any cell."""
        self.evaluate(f"exec({textwrap.dedent(code)!r}, globals())")

    def wait_for(self, expression):
        return wait_for(lambda: self.evaluate(expression), 30, expression)

    def interrupt(self):
        self.page.evaluate(f"{PANEL}.sessionContext.session.kernel.interrupt()")

    def restart(self):
        self.page.evaluate(f"{PANEL}.sessionContext.restartKernel()")

    def save(self):
        """Save, widget state included, and return the file's text."""
        self.page.evaluate(f"{PANEL}.context.save()")
        return (self.server.folder / self.name).read_text(encoding="utf-8")

    def reload(self):
        self.save()
        self.page.reload()
        self.wait_until_ready()

    def theme(self, name):
        """ "Light" or "Dark". The server remembers it, so a test must change it back."""
        self.command("apputils:change-theme", {"theme": f"JupyterLab {name}"})
        expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {name}")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)


class Socket:
    """Stands between the page and its kernel, and loses messages on request."""

    def __init__(self, page):
        self.drop_incoming = self.drop_outgoing = lambda message: False
        self.dropped = 0
        page.route_web_socket("**/channels*", self._connect)

    def _connect(self, page_side):
        kernel_side = page_side.connect_to_server()
        page_side.on_message(lambda message: self._pass(message, self.drop_outgoing, kernel_side))
        kernel_side.on_message(lambda message: self._pass(message, self.drop_incoming, page_side))

    def _pass(self, message, drop, target):
        if drop(message if isinstance(message, bytes) else message.encode()):
            self.dropped += 1
        else:
            target.send(message)
