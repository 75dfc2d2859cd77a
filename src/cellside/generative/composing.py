"""From the JSON that a model wrote to ui nodes. A bad node becomes a placeholder and a fault."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, cast, get_args

from pydantic import TypeAdapter, ValidationError

from .. import ui
from ..thread.base import JsonObject
from ..ui.cells import format_figure, is_number
from ..ui.content import Placeholder
from ..ui.controls import Control
from ..ui.node import MAX_DEPTH, MAX_NODES, Container
from ..ui.opening import open_source
from ..ui.queries import Filter, aggregated, filtered, no_match
from ..ui.sources import Aggregate
from ..ui.wire import draw
from .reading import has_loose_controls
from .schema import RESERVED, callback_of, props_of
from .vocabulary import Vocabulary

_LONGEST_FAULT = 400

Wiring = Callable[[type[ui.Node], JsonObject, str | None, bool], JsonObject]
"""Gives a control's final props, from its kind, its props, its action and whether it is in a Form."""


class _TooLarge(Exception):
    pass


@dataclass
class _FormScope:
    has_action: bool
    names: set[str] = field(default_factory=set)


@dataclass
class Composer:
    """Composes one tree, once."""

    vocabulary: Vocabulary
    wire: Wiring
    made: dict[str, tuple[JsonObject, Any]] | None = None
    """Costly parts of this call by path, so that each is made once. Without it they are only checked."""
    answers: bool = False
    """Whether forms and buttons answer the call, and so need no action."""
    own: Callable[[Callable[[], object]], object] = operator.call
    """Makes such a part, and sees that its widgets live as long as the call."""
    faults: list[str] = field(default_factory=list)
    can_answer: bool = False
    _count: int = 0
    _form: _FormScope | None = None

    def compose(self, root: JsonObject, unclosed: int = 0) -> object:
        """`unclosed` is the number of objects that the model is still writing."""
        try:
            if self.answers and not unclosed and has_loose_controls(root):
                # Their values are what is asked for, so they get the Form that the model left out.
                tree: object = self._control(ui.Form, {}, None, lambda: [self._node(root, "root", 2, 0)])
            else:
                tree = self._node(root, "root", 1, unclosed)
            draw(tree, lambda _: [])  # Only the whole tree shows whether a user's component fits in it.
        except (_TooLarge, ValueError) as error:
            self.faults = [f"Nothing is shown: {error}"]
            return Placeholder(str(error))
        return tree

    def _node(self, raw: object, path: str, depth: int, unclosed: int) -> object:
        self._count += 1
        if depth > MAX_DEPTH:
            raise _TooLarge(f"The layout is deeper than the limit of {MAX_DEPTH} levels.")
        if self._count > MAX_NODES:
            raise _TooLarge(f"The layout is past the limit of {MAX_NODES:,} nodes. Use a Table.")
        if isinstance(raw, str):
            return ui.Text(raw)
        if not isinstance(raw, dict):
            return self._fault(path, "", f"a child is a node or a string, not {raw!r}")
        spec = {_plain_key(key): value for key, value in raw.items() if value is not None}
        name, last = spec.get("type"), next(reversed(spec), None)
        if not unclosed:
            try:
                return self._build(spec, path, depth, 0)
            except (ValueError, TypeError, ArithmeticError) as error:
                return self._fault(path, name if isinstance(name, str) else "", _explain(error))
        # Half of a name, a URL, a query or a component's props could be valid, and mean something else.
        if last == "type" or name == "Image" or "data" in spec or str(name) in self.vocabulary.components:
            return None
        attempts = [spec, {key: value for key, value in spec.items() if key != last}]
        if last == "rows" and isinstance(spec["rows"], list):
            attempts = [spec | {"rows": spec["rows"][:-1]}]
        for attempt in attempts:
            try:
                return self._build(attempt, path, depth, unclosed if last == "children" else 0)
            except (ValueError, TypeError, ArithmeticError):
                continue
        return None

    def _fault(self, path: str, name: str, problem: str) -> Placeholder:
        name, problem = name[:60], problem[:_LONGEST_FAULT].rstrip(".")
        self.faults.append(f"{path}{f' ({name})' if name else ''}: {problem}.")
        return Placeholder(f"{name or 'A part'} could not be shown: {problem}.")

    def _children(self, given: object, path: str, depth: int, unclosed: int) -> list[object]:
        items = given if isinstance(given, list) else [given]
        prefix = "" if path == "root" else f"{path}."
        keys: set[str] = set()
        children = []
        for at, item in enumerate(items):
            where = f"{prefix}children[{at}]"
            child = self._node(item, where, depth + 1, max(unclosed - 1, 0) if at == len(items) - 1 else 0)
            if isinstance(child, ui.Node) and child.key is not None:
                if str(child.key) in keys:
                    child = self._fault(where, child.wire_type, f"a sibling has the key {child.key!r} too")
                keys.add(str(child.key))
            children.append(child)
        return [child for child in children if child is not None]

    def _build(self, spec: JsonObject, path: str, depth: int, unclosed: int) -> object:
        props = dict(spec)
        name, key, action = (_unless_empty(props.pop(reserved, None)) for reserved in RESERVED)
        children = props.pop("children", [])
        if not isinstance(name, str):
            raise ValueError('a node needs a "type" that names a component')
        kind, component = ui.COMPONENTS.get(name), self.vocabulary.components.get(name)
        if kind is None and component is None:
            raise ValueError(
                f"there is no such component. Use {', '.join([*ui.COMPONENTS, *self.vocabulary.components])}"
            )
        if children and not (component.takes_children if component else kind and issubclass(kind, Container)):
            raise ValueError("it takes no children")
        if action is not None:
            if kind is None or not callback_of(kind):
                raise ValueError("it takes no action")
            if not isinstance(action, str) or action not in self.vocabulary.actions:
                raise ValueError(
                    f"there is no action {action!r}. {_offered('actions', self.vocabulary.actions)}"
                )
        if kind is None:
            return self._custom(name, props, self._children(children, path, depth, 0), path, spec)

        allowed = props_of(kind)
        props = _without_fillers(props, kind)
        if unknown := [prop for prop in props if prop not in allowed]:
            raise ValueError(f"it has no prop {unknown[0]!r}. {_offered('props', allowed)}")
        props["key"] = key
        if "data" in allowed and (kind is not ui.Fact or "data" in props):
            return self._once(path, spec, self._data_node(kind, props))
        if callback_of(kind):
            return self._control(kind, props, action, lambda: self._children(children, path, depth, unclosed))
        if issubclass(kind, Container):
            kind(**props)  # Its own props are checked first, so that children it won't show leave no trace.
            props["children"] = self._children(children, path, depth, unclosed)
        node = kind(**props)
        if isinstance(node, ui.Tabs) and len(node.children) != len(node.labels) and not unclosed:
            raise ValueError(f"it has {len(node.labels)} labels but {len(node.children)} children")
        if isinstance(node, ui.Image) and str(node.src).lower().startswith("http") and not self.answers:
            self.faults.append(f"{path} (Image): a remote image is not loaded until the user clicks it.")
        return node

    def _control(
        self, kind: type[ui.Node], props: JsonObject, action: str | None, children: Callable[[], list[object]]
    ) -> ui.Node:
        form = self._form
        plain = kind(**props)
        if isinstance(plain, Control) and form:
            if (name := plain.name or plain.label) in form.names:
                raise ValueError(f"another control of this Form is named {name!r}")
            form.names.add(name)
        elif kind is ui.Button:
            if not (action or self.answers or (form and form.has_action)):
                raise ValueError(
                    f"it would do nothing without an action. {_offered('actions', self.vocabulary.actions)}"
                )
            if form and not form.has_action:  # The action is then meant for the form's values.
                props["submit"] = True
        elif isinstance(plain, ui.ListViewItem) and action and not plain.title:
            raise ValueError("with an action it needs a title")
        if kind is ui.Form:
            if form:
                raise ValueError("it is inside another Form")
            self._form = _FormScope(action is not None)
            try:
                props["children"] = inside = children()
            finally:
                self._form = None
            if not (action or self.answers or _holds_button(inside)):
                raise ValueError(
                    f"it needs an action to be submitted. {_offered('actions', self.vocabulary.actions)}"
                )
        elif issubclass(kind, Container):
            props["children"] = children()
        if kind in (ui.Form, ui.Button) or (kind is ui.ListViewItem and (action or "value" in props)):
            self.can_answer |= not props.get("disabled")
        return kind(**self.wire(kind, props, action, form is not None))

    def _once(self, path: str, spec: JsonObject, make: Callable[[], object]) -> object:
        if self.made is None:
            return ui.Spacer()
        if path not in self.made or self.made[path][0] != spec:
            try:
                self.made[path] = spec, self.own(make)
            except Exception as error:  # A user's component, or a frame's library, may raise anything.
                self.made[path] = spec, ValueError(_explain(error))
        if isinstance(part := self.made[path][1], ValueError):
            raise ValueError(str(part))
        return part

    def _custom(
        self, name: str, props: JsonObject, children: list[object], path: str, spec: JsonObject
    ) -> object:
        component = self.vocabulary.components[name]
        values = component.parameters.validate(props).values
        if not component.takes_children:
            return self._once(path, spec, component.function.bind(values))
        # Controls among the children change as the call goes on, and the component must hold the new ones.
        state = {"spec": spec, "children": draw(children, lambda _: []).nodes}
        return self._once(path, state, component.function.bind(values | {"children": children}))

    def _data_node(self, kind: type[ui.Node], props: JsonObject) -> Callable[[], ui.Node]:
        tables = self.vocabulary.data
        if ("data" in props) == ("rows" in props):
            raise ValueError("give either data or rows" if tables else "it needs rows")
        if "rows" in props:
            props["data"] = props.pop("rows")
        elif isinstance(name := props["data"], str) and name in tables:
            props["data"] = tables[name]
        else:
            raise ValueError(f"there is no data named {name!r:.80}. {_offered('names', tables)}")
        return lambda: _fact(**props) if kind is ui.Fact else kind(**props)


def _fact(data: object, column: Any = None, aggregate: Any = None, where: Any = (), **props: Any) -> ui.Fact:
    if "value" in props or (column and aggregate is None):
        raise ValueError("with data, give column and aggregate in place of value")
    if aggregate not in (None, *get_args(Aggregate)):
        raise ValueError(f"aggregate is one of {', '.join(get_args(Aggregate))}")
    columns = [column] if column else []
    filters = TypeAdapter(list[Filter]).validate_python(where)
    source = filtered(open_source(data), filters, columns)
    if filters and not source.height:
        props["detail"] = no_match(filters)
    result = aggregated(source, [], columns, cast(Aggregate, aggregate or "count"))
    value = result.values(result.names[0])[0]
    may_be_year = aggregate in ("min", "max", "median") and is_number(value) and abs(value) < 10_000
    figure = format_figure(value)
    return ui.Fact(value=figure.replace(",", "") if may_be_year else figure, **props)


def _unless_empty(value: Any) -> Any:
    return None if value in ("", []) else value


def _without_fillers(props: JsonObject, kind: type[ui.Node]) -> JsonObject:
    """Models that fill in every property of the shared schema leave the ones they don't need empty."""
    allowed, fields = props_of(kind), kind.model_fields
    needed = {"value", "rows"} if not props.get("data") else set()
    needed |= {name for name, field in fields.items() if field.is_required()} - {"data", "value"}
    return {
        prop: value
        for prop, value in props.items()
        if (value not in ("", [], False) if prop not in allowed else prop in needed or value not in ("", []))
    }


def _plain_key(key: str) -> str:
    return key[1:] if key[:1] == "$" and key[1:] in RESERVED else key


def _holds_button(children: Any) -> bool:
    return any(
        isinstance(c, ui.Button) or (isinstance(c, Container) and _holds_button(c.children)) for c in children
    )


def _offered(what: str, names: Any) -> str:
    return f"The {what} are: {', '.join(names)}" if names else f"There are no {what}"


def _explain(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
    faults = [(".".join(map(str, f["loc"])), f["msg"].removeprefix("Value error, ")) for f in error.errors()]
    return "; ".join(f"{where}: {message}" if where else message for where, message in faults)
