"""What needs a real kernel. Each cell makes its own assertions there."""

import textwrap
import time
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

SETUP = """
import asyncio, logging, pathlib, sqlite3, sys, threading, time
import ipywidgets as widgets
import matplotlib.pyplot as plt
from IPython.display import HTML, clear_output, display
from cellside import ToolContext, tool
from tests.support.chats import results_sent, run_one, scripted, settled, until, use

def printed(call):
    return "".join(node.get("text", "") for node in call.output.values())

def pictures(call):
    return [node["content"] for node in call.output.values() if node.get("media_type") == "image/png"]

def texts(output):
    return [item.get("text") or next(k for k in item["data"] if k != "text/plain") for item in output.outputs]
"""


class Notebook:
    def __init__(self):
        self.manager, self.client = start_new_kernel(cwd=Path(__file__).parents[2])

    def start(self, code):
        return self.client.execute(textwrap.dedent(code))

    def run(self, code):
        """The cell's outputs, with any that strayed in from between cells."""
        request, outputs = self.start(code), []
        while True:
            message = self.client.get_iopub_msg(timeout=90)
            kind, content = message["msg_type"], message["content"]
            assert kind != "error", "\n".join(content["traceback"])
            if kind in ("stream", "display_data"):
                outputs.append(content.get("text") or f"<{', '.join(sorted(content['data']))}>")
            elif (
                content.get("execution_state") == "idle" and message["parent_header"].get("msg_id") == request
            ):
                return "".join(outputs)


@pytest.fixture(scope="module")
def notebook():
    notebook = Notebook()
    try:
        notebook.run(SETUP)
        yield notebook
    finally:
        notebook.client.stop_channels()
        notebook.manager.shutdown_kernel(now=True)


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_two_tools_and_a_cell_each_print_in_their_own_place(notebook):
    output = notebook.run("""
        barrier = asyncio.Barrier(3)

        async def talk(name: str):
            for n in (1, 2):
                print(name, n)
                await barrier.wait()

        chat = scripted([use("talk", name="a"), use("talk", name="b")], "Done", tools=[talk])
        chat.send("Go")
        await talk("cell")
        await chat.wait()
        assert [printed(call) for call in chat.messages[-1].tool_calls] == ["a 1\\na 2\\n", "b 1\\nb 2\\n"]
    """)
    assert output == "cell 1\ncell 2\n"


def test_a_thread_tool_prints_logs_and_displays_beside_a_blocking_cell(notebook):
    output = notebook.run("""
        barrier = threading.Barrier(2, timeout=30)
        logger = logging.getLogger("example")
        logger.addHandler(logging.StreamHandler())

        @tool(executor="thread")
        def talk():
            barrier.wait()
            print("tool")
            logger.warning("logged")
            display(HTML("<b>Rich</b>"))
            barrier.wait()

        chat = scripted(use("talk"), "Done", tools=[talk])
        chat.send("Go")
        barrier.wait()
        print("cell")
        barrier.wait()
        call = await settled(chat)
        assert printed(call) == "tool\\nlogged\\n", call.output
        assert [node["$type"] for node in call.output.values()][-1] == "Widget"
    """)
    assert output == "cell\n"


def test_each_call_and_the_cell_keep_their_own_figure(notebook):
    output = notebook.run("""
        barrier = asyncio.Barrier(2)

        async def draw(n: int, show: bool):
            plt.plot([0, n])
            await barrier.wait()
            plt.title(str(n))
            assert len(plt.gca().lines) == 1
            if show:
                plt.show()

        plt.plot([5, 4])
        chat = scripted([use("draw", n=1, show=True), use("draw", n=2, show=False)], "Done", tools=[draw])
        calls = (await chat.ask("Go")).tool_calls
        [one], [two] = map(pictures, calls)
        assert one != two and all(call.done for call in calls)
        assert [result[-1]["type"] for result in results_sent(chat)] == ["image_url"] * 2
        assert (len(plt.get_fignums()), len(plt.gca().lines), plt.gca().get_title()) == (1, 1, "")
    """)
    assert output == "<image/png, text/plain>"


def test_a_returned_plot_is_drawn_once(notebook):
    assert not notebook.run("""
        call = await run_one(tool(lambda: plt.plot([1, 2]), name="plot"))
        assert (pictures(call), len(call.card.nodes), plt.get_fignums()) == ([], 1, [])
    """)


def test_a_figure_that_is_shown_and_returned_is_drawn_once(notebook):
    assert not notebook.run("""
        def plot():
            plt.plot([2, 1])
            plt.show()
            figure, axes = plt.subplots()
            axes.plot([1, 2])
            plt.show()
            return figure

        call = await run_one(plot)
        [other], [returned] = pictures(call), call.card.nodes
        assert other != returned["content"]
        assert [piece["type"] for piece in call.model_content] == ["text", "image_url", "image_url"]
    """)


def test_interactive_fills_its_own_output_between_cells(notebook, tmp_path):
    assert not notebook.run(f"""
        def histogram():
            return widgets.interactive(lambda bins=3: print(bins) or plt.hist([1, 2], bins) and None)

        chat = scripted(use("histogram"), "Done", tools=[histogram])
        done = pathlib.Path({str(tmp_path / "done")!r})
        chat.observe(lambda _: chat.is_running or done.touch(), "is_running")
        chat.send("Go")
    """)
    wait_for(tmp_path / "done")
    assert not notebook.run("""
        [call] = chat.messages[-1].tool_calls
        assert texts(call.result.out) == ["3\\n", "image/png"], call.result.out.outputs
        assert call.output == {} and call.model_content[-1]["type"] == "image_url"
    """)


@pytest.mark.parametrize("wait", [False, True])
def test_an_output_can_be_cleared_and_filled_again(notebook, wait):
    assert not notebook.run(f"""
        def fill():
            out = widgets.Output()
            for text in ("old", "new"):
                out.clear_output(wait={wait})
                with out:
                    print(text)
            with out:
                print("more")
            return out

        out = (await run_one(fill)).result
        assert texts(out) == ["new\\n", "more\\n"], out.outputs
    """)


def test_an_output_in_a_renderer_is_filled(notebook):
    assert not notebook.run("""
        def render(call):
            global out
            with (out := widgets.Output()):
                print(call.status)
            return out

        await run_one(tool(lambda: 1, name="one", render=render))
        assert texts(out) == ["complete\\n"]
    """)


def test_an_exception_that_an_output_swallows_is_still_an_error(notebook):
    assert not notebook.run("""
        def in_output():
            with widgets.Output():
                1 / 0

        def in_interactive():
            return widgets.interactive(lambda n=0: 1 / n)

        for body in (in_output, in_interactive):
            call = await run_one(body)
            assert call.is_error and "ZeroDivisionError" in call.model_content, call
    """)


def test_displays_that_are_replaced_leave_no_widget_behind(notebook):
    assert not notebook.run("""
        from ipywidgets.widgets.widget import _instances

        def animate(ctx: ToolContext):
            display(widgets.Button())
            for n in range(10):
                clear_output(wait=True)
                display(HTML(f"Frame {n}"))
            status = display(HTML("Status"), display_id=True)
            for n in range(10):
                status.update(HTML(f"Status {n}"))
            ctx.emit("extra", widgets.Button())

        before = set(_instances)
        chat = scripted(use("animate"), "Done", tools=[animate])
        await chat.ask("Go")
        holders = [w for key, w in _instances.items() if key not in before and type(w) is widgets.Output]
        assert [w.outputs[0]["data"]["text/html"] for w in holders] == ["Frame 9", "Status 9"]
        chat.clear()
        assert set(_instances) == before
    """)


def test_a_tool_uses_a_connection_that_a_cell_opened(notebook):
    assert not notebook.run("""
        db = sqlite3.connect(":memory:")
        assert (await run_one(tool(lambda: db.execute("select 7").fetchone(), name="query"))).result == (7,)
    """)


def test_a_tool_says_that_it_waits_for_the_cell(notebook):
    assert not notebook.run("""
        chat = scripted(use("one"), "Done", tools=[tool(lambda: 1, name="one")])
        chat.send("Go")
        while not any(call.waits_for_cell for call in chat._session.thread.branch[-1].tool_calls):
            time.sleep(0.01)
        call = await settled(chat)
        assert (call.result, call.waits_for_cell) == (1, False)
    """)


@pytest.mark.parametrize("inside_interactive", [False, True])
@pytest.mark.parametrize("how", ["stop", "interrupt"])
def test_a_blocking_tool_ends_and_the_next_cell_is_untouched(notebook, tmp_path, how, inside_interactive):
    started = tmp_path / "started"
    notebook.start(f"""
        def sleep(n=1):
            pathlib.Path({str(started)!r}).touch()
            if {how == "stop"}:
                threading.Timer(0, chat.stop).start()
            time.sleep(600)

        def block():
            return widgets.interactive(sleep) if {inside_interactive} else sleep()

        chat = scripted(use("block"), tools=[block])
        chat.send("Go")
    """)
    wait_for(started)
    if how == "interrupt":
        notebook.manager.interrupt_kernel()
    assert not notebook.run("""
        time.sleep(0.05)
        call = await settled(chat)
        assert (call.status, call.reason, chat.is_running) == ("incomplete", "cancelled", False), call
    """)


def test_stop_at_any_moment_never_hits_the_cell(notebook):
    assert not notebook.run("""
        import random, signal
        chance, handler = random.Random(1), signal.getsignal(signal.SIGINT)

        async def busy():
            while True:
                time.sleep(0.001)
                await asyncio.sleep(0)

        for _ in range(100):
            chat = scripted(use("busy"), tools=[busy])
            chat.send("Go")
            threading.Timer(chance.uniform(0, 0.01), chat.stop).start()
            while chat.is_running:
                time.sleep(0.001)
                await asyncio.sleep(0)
        await asyncio.sleep(0.1)
        assert signal.getsignal(signal.SIGINT) is handler
    """)
