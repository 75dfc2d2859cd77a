"""`present` and `prompt_user`: tools whose arguments are a layout."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from inspect import isawaitable
from typing import Any
from weakref import WeakValueDictionary

from .. import ui
from ..thread.base import JsonObject
from ..thread.messages import ToolCall
from ..tools.declare import human_tool, tool
from ..tools.parameters import Arguments
from ..tools.shapes import as_json
from ..tools.tool import Tool
from ..ui.callbacks import run_change
from ..ui.controls import Control
from .composing import Composer
from .reading import kinds_in, open_objects
from .schema import callback_of
from .vocabulary import Functions, Vocabulary

_MOST_FAULTS = 10


def present(
    data: Mapping[str, Any] | None = None,
    *,
    components: Functions = (),
    actions: Functions = (),
    name: str = "present",
) -> Tool:
    """A tool with which the model shows a layout of its own. It is drawn as it streams.

    Args:
        data: DataFrames by name. The model sees their columns and types, and names them in tables and charts.
        components: Typed functions that return a widget or ui nodes, for the model to use like built-in ones.
        actions: Functions that the model can attach to controls. Each gets a value, or a form's values.
        name: The tool's name.
    """
    layouts = _Layouts(Vocabulary(data, components, actions), asks=False)

    def show(**root: Any) -> str:
        faults = layouts.faults(root)
        return (
            f"Parts of the layout are not shown as written:\n{_listed(faults)}"
            if faults
            else "Shown to the user."
        )

    purpose = "Show the user a layout: a dashboard, chart, table, card or form. It returns at once."
    description = f"{purpose} {layouts.vocabulary.describe()}"
    return tool(show, name=name, description=description, parameters=layouts, render=layouts.render)


def prompt_user(
    data: Mapping[str, Any] | None = None,
    *,
    components: Functions = (),
    actions: Functions = (),
    name: str = "prompt_user",
) -> Tool:
    """A human tool with which the model designs a form. Its result is what the person submitted.

    It takes the same arguments as `present`.
    """
    layouts = _Layouts(Vocabulary(data, components, actions), asks=True)

    def ask(**root: Any) -> Any: ...

    def with_faults(call: ToolCall) -> str | None:
        state = layouts.states.get(_identity(call.args))
        if not (state and state.faults):
            return None
        answer = json.dumps(as_json(call.result), ensure_ascii=False)
        return f"{answer}\nThese parts were not shown:\n{_listed(state.faults)}"

    purpose = (
        "Ask the user with a layout, and wait. It needs a Form, whose values are the result, or Buttons, "
        "of which the pressed one's value (default: its label) is the result."
    )
    description = f"{purpose} {layouts.vocabulary.describe()}"
    declared = human_tool(
        ask, name=name, description=description, parameters=layouts, to_model_output=with_faults
    )
    declared.render(controls=False)(layouts.render)
    return declared


class _Layouts:
    """One tool's parameters and render function."""

    def __init__(self, vocabulary: Vocabulary, *, asks: bool) -> None:
        self.vocabulary = vocabulary
        self.asks = asks
        self.schema = vocabulary.schema()
        self.states: WeakValueDictionary[str, _CallState] = WeakValueDictionary()
        """The latest call with each layout. A tool's body gets only arguments, and finds its drawing here."""

    def validate(self, raw: JsonObject) -> Arguments:
        if self.asks:
            # The model can mend a question before the person is troubled with it. This is the engine's
            # thread, so it leaves the user's data and components alone.
            composer = Composer(self.vocabulary, _unwired, answers=True)
            composer.compose(raw)
            if composer.faults:
                raise ValueError(f"The user was not asked.\n{_listed(composer.faults)}")
            if not composer.can_answer:
                raise ValueError("The user could not answer this. Add a Form with controls, or Buttons.")
        return Arguments(raw, raw)

    def faults(self, root: JsonObject) -> list[str]:
        """What was wrong with a finished layout. Charts that were drawn are not computed again."""
        if (state := self.states.pop(_identity(root), None)) is not None:
            return state.faults
        composer = Composer(self.vocabulary, _unwired, made={})
        composer.compose(root)
        return composer.faults

    def render(self, call: ToolCall) -> object:
        state = call.keep("layout", lambda: _CallState(self.vocabulary.actions, self.asks))
        state.call, root = call, call.args
        composer = Composer(self.vocabulary, state.wire, state.made, answers=self.asks)
        # Otherwise the next render would close what the tree doesn't show, such as a component's jslink.
        composer.own = lambda make: call.keep(object(), make)
        if not call.args_done:
            tree = composer.compose(root, max(open_objects(call.args_text), 0)) if root else None
            return ui.Progress() if tree is None else tree
        tree = composer.compose(root)
        state.faults = composer.faults
        if not call.settled:
            self.states[_identity(root)] = state
        if not self.asks:
            return tree
        if call.can_answer:
            decline = ui.Button("Decline", variant="ghost", on_click=state.decline)
            return [tree, ui.Row(ui.Caption("Waiting for your answer"), ui.Spacer(), decline)]
        receipt = ui.Row(ui.Icon("check", tone="success"), ui.Caption(_receipt(call.result)), gap=1)
        return [tree, receipt if call.done else None]


class _CallState:
    """Lives as long as its call is shown. Controls call its methods, so their refs outlast each render."""

    call: ToolCall

    def __init__(self, actions: Mapping[str, Callable[..., Any]], asks: bool) -> None:
        self.made: dict[str, tuple[JsonObject, Any]] = {}
        self.faults: list[str] = []
        self._actions = actions
        self._asks = asks
        self._answering = False

    def wire(self, kind: type[ui.Node], props: JsonObject, action: str | None, in_form: bool) -> JsonObject:
        call = self.call
        if not (call.can_answer if self._asks else call.done):
            return _frozen(kind, props, call.result if self._asks and call.done and in_form else None)
        handler: Callable[..., object] | None = partial(self._act, action) if action else None
        chooses = kind is ui.ListViewItem and (action or "value" in props) and props.get("title")
        if self._asks and (kind in (ui.Form, ui.Button) or chooses):
            pressed = props.get("value", props["label"]) if props.get("submit") else None
            if kind is not ui.Button or action or props.get("submit") or not in_form:
                handler = partial(self._answer, action, pressed)
        return props | {callback_of(kind) or "": handler}

    async def _act(self, action: str, value: object) -> None:
        if isawaitable(running := run_change(self._actions[action], value)):
            await running
        with suppress(ValueError):  # The handler has run; a value too long for the log changes nothing.
            self.call.record_interaction("action", {"action": action, "value": as_json(value)})

    async def _answer(self, action: str | None, pressed: object, value: Any) -> None:
        if self._answering or not self.call.can_answer:
            raise ValueError("This has already been answered.")
        self._answering = True
        try:
            if action:
                await self._act(action, value)
            if pressed is not None and kinds_in(self.call.args).count(ui.Button) > 1:
                value = {"button": pressed, **value}
            self.call.add_result(value)
        except BaseException:
            self._answering = False
            raise

    def decline(self) -> None:
        self.call.decline()


def _unwired(kind: type[ui.Node], props: JsonObject, action: str | None, in_form: bool) -> JsonObject:
    return props


def _frozen(kind: type[ui.Node], props: JsonObject, answer: object) -> JsonObject:
    """A control that takes no input: not yet, or, showing its part of the answer, no longer."""
    if issubclass(kind, Control) and isinstance(answer, dict):
        filled: JsonObject = props | {"value": answer.get(props.get("name") or str(props["label"]))}
        if filled["value"] is None:
            del filled["value"]
        with suppress(ValueError):  # An answer given from Python need not fit the form.
            kind(**filled)
            props = filled
    return props | {"disabled": True} if "disabled" in kind.model_fields else props


def _receipt(answer: object) -> str:
    chosen = answer.get("button") if isinstance(answer, dict) else answer
    return "Submitted" if chosen is None else f"Answered: {chosen}"


def _identity(root: JsonObject) -> str:
    return json.dumps(root)


def _listed(faults: list[str]) -> str:
    more = [f"and {len(faults) - _MOST_FAULTS:,} more."] * (len(faults) > _MOST_FAULTS)
    return "\n".join(f"- {fault}" for fault in faults[:_MOST_FAULTS] + more)
