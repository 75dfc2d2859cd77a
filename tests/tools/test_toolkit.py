import functools
from pathlib import Path

import pandas as pd
import pytest

from cellside import Toolkit, kernel_tools, tool, ui
from cellside.tools.sources import SourceStatus, ToolSource
from tests.support.chats import offered, results_sent, scripted, settled, use


def constant(name, value, **options):
    return tool(lambda: value, name=name, **options)


def test_the_later_duplicate_wins_a_merge_with_a_warning():
    first, second = Toolkit(constant("a", 1), constant("b", 1)), Toolkit(constant("a", 2))
    with pytest.warns(UserWarning, match="'a'"):
        merged = first | second
    assert (merged["a"](), merged["b"](), first["a"]()) == (2, 1, 1)


def test_a_toolkit_joins_a_list_with_plus():
    kit = Toolkit(constant("b", 1))
    assert list(scripted(tools=[constant("a", 1)] + kit + [constant("c", 1)]).tools) == ["a", "b", "c"]  # noqa: RUF005
    assert list(scripted(tools=kit + Toolkit(constant("d", 1))).tools) == ["b", "d"]


def test_two_different_tools_of_one_name_in_a_list_are_an_error():
    same = constant("a", 1)
    assert list(scripted(tools=[same, same]).tools) == ["a"]
    with pytest.raises(ValueError, match="named 'a'"):
        scripted(tools=[same, constant("a", 2)])


@pytest.mark.parametrize("tools", ["name", [3], [None], {"a": print}])
def test_what_is_no_tool_is_refused(tools):
    with pytest.raises(TypeError, match="function"):
        scripted(tools=tools)


async def test_an_override_keeps_schema_gate_and_renderer_until_undone():
    real = constant("a", "real", needs_approval=True, render=lambda call: ui.Text(f"Got {call.result}"))
    chat = scripted(use("a"), "Done", tools=[real])
    with chat.tools.override("a", lambda: "fake"):
        chat.send("Go")
        await chat.wait()
        chat.pending[0].respond_to_approval(True)
        assert "Got fake" in str((await settled(chat)).card.nodes)
    assert chat.model.requests[0].tools == [real.spec()]
    assert chat.tools["a"]() == "real"


def test_overrides_can_be_undone_in_any_order():
    kit = Toolkit(constant("a", 0))
    first, second = kit.override("a", lambda: 1), kit.override("a", lambda: 2)
    first()
    assert kit["a"]() == 2
    second()
    assert kit["a"]() == 0


def test_an_override_that_does_not_fit_is_refused():
    kit = Toolkit(constant("a", 0))
    with pytest.raises(TypeError, match="must take"):
        kit.override("a", lambda needed: 1)
    with pytest.raises(KeyError, match="There are: a"):
        kit.override("b", lambda: 1)


def test_a_tool_that_changes_under_its_override_leaves_the_toolkit_readable():
    kit = Toolkit(constant("a", 0))
    kit.override("a", lambda: 1)
    with pytest.warns(UserWarning, match="'a'"):
        kit.add(tool(lambda n: n, name="a"))
    assert list(kit) == ["a"]


async def test_a_disabled_tool_is_hidden_and_refused_but_old_calls_draw():
    a = constant("a", 1)
    chat = scripted(use("a"), "Done", use("a"), "Done", "Back", tools=[a])
    await chat.ask("Go")
    chat.tools.disable("a")
    a.render(lambda call: ui.Text("Redrawn"))
    await chat.ask("Again")
    assert offered(chat) == []
    assert "disabled" in results_sent(chat)[1]
    assert "Redrawn" in str(chat.messages[1].tool_calls[0].card.nodes)
    chat.tools.enable("a")
    await chat.ask("Again")
    assert offered(chat) == ["a"]


async def test_changes_apply_from_the_next_step_and_tools_go_sorted():
    def unlock():
        chat.tools.add(constant("a", 1))

    chat = scripted([use("unlock"), use("a")], use("a"), "Done", tools=[constant("z", 1), unlock])
    reply = await chat.ask("Go")
    assert [call.is_error for call in reply.tool_calls] == [False, True, False]
    assert offered(chat) == ["a", "unlock", "z"]


def test_a_shared_toolkit_is_extended_in_one_chat_alone():
    kit = Toolkit(constant("a", 1))
    one, other = scripted(tools=kit), scripted(tools=kit)
    one.tools.add(constant("b", 2))
    one.tools.override("a", lambda: 5)
    kit.add(constant("c", 3))
    assert (list(one.tools), list(other.tools), list(kit)) == (["a", "b", "c"], ["a", "c"], ["a", "c"])
    assert (one.tools["a"](), other.tools["a"]()) == (5, 1)


async def test_prefixed_objects_keep_their_own_state():
    class Counter:
        count = 0

        @tool
        def bump(self, by: int):
            self.count += by
            return self.count

        def reset(self): ...

    left, right = Counter(), Counter()
    chat = scripted(tools=Toolkit(left).prefixed("left_") | Toolkit(right).prefixed("right_"))
    await chat.call("left_bump", {"by": 2})
    assert (list(chat.tools), left.count, right.count) == (["left_bump", "right_bump"], 2, 0)


def test_a_plain_object_gives_its_public_methods():
    class Notes:
        def add(self, text: str): ...
        def _hidden(self): ...

        @property
        def costly(self):
            raise AssertionError("evaluated")

    assert list(Toolkit(Notes())) == ["add"]


async def test_static_and_cached_methods_are_offered_but_constructors_are_not():
    class Maths:
        @staticmethod
        def static(n: int):
            return n

        @classmethod
        def of_class(cls, n: int):
            return n

        @functools.cache  # noqa: B019
        def cached(self, n: int):
            return n

        @functools.cached_property
        def costly(self):
            raise AssertionError("evaluated")

    class Marked(Maths):
        static = staticmethod(tool(Maths.static))
        cached = tool(Maths.cached)

    for instance, names in (Maths(), ["cached", "static"]), (Marked(), ["cached", "static"]):
        chat = scripted(tools=Toolkit(instance))
        assert list(chat.tools) == names
        assert {(await chat.call(name, {"n": 2})).result for name in names} == {2}


def test_a_source_is_held_until_its_last_chat_closes():
    class Counted(ToolSource):
        holders = 0

        def tools(self):
            return []

        def status(self):
            return SourceStatus(name="counted", state="ready")

        async def refresh(self): ...

        def acquire(self):
            self.holders += 1

        def release(self):
            self.holders -= 1

    source = Counted()
    one, other = scripted(tools=[source]), scripted(tools=[source])
    one.close()
    one.close()
    assert source.holders == 1
    other.close()
    assert source.holders == 0


@pytest.mark.parametrize(
    ("make", "fix"),
    [
        (lambda: [Path("orders.csv")], r"pass Toolkit\(obj\)"),
        (lambda: [pd.DataFrame({"a": [1]})], r"present\(data="),
        (lambda: pd.DataFrame({"a": [1]}), r"present\(data="),
        (lambda: [kernel_tools], r"Call it: kernel_tools\("),
        (lambda: [scripted()], "agent_tool"),
        (lambda: [*kernel_tools()], r"with no \* before it"),
    ],
)
def test_what_is_no_tool_is_refused_with_the_fix(make, fix):
    with pytest.raises(TypeError, match=fix):
        scripted(tools=make())
