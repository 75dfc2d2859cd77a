"""The ways to declare a tool. The kind follows from which is used."""

import functools
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, Literal, TypedDict, Unpack, overload

from ..models import ModelLike, resolve_model
from ..thread.approval import Approval
from ..thread.messages import ToolCall, ToolKind
from .docstrings import split_docstring
from .fitting import fit
from .functions import Function, layers_of
from .hints import remedy
from .parameters import Parameters, SchemaParameters, given_parameters, signature_parameters
from .shapes import Shape
from .tool import Caption, Display, Gate, Look, Renderer, SubAgent, Tool

Body = Callable[..., Any]


class LookOptions(TypedDict, total=False):
    render: Callable[[ToolCall], Any] | None
    render_text: tuple[Caption, Caption] | None
    display: Display | None


class ToolOptions(LookOptions, total=False):
    name: str
    description: str
    parameters: Any
    needs_approval: Gate
    executor: Literal["thread"] | Executor | None
    timeout: float | None
    to_model_output: Callable[[ToolCall], Any] | None
    provider_options: Mapping[str, Any] | None


@overload
def tool(function: Body, /, **options: Unpack[ToolOptions]) -> Tool: ...
@overload
def tool(**options: Unpack[ToolOptions]) -> Callable[[Body], Tool]: ...
def tool(function: Any = None, /, **options: Unpack[ToolOptions]) -> Any:
    """Make a function a tool. It runs on the notebook's own thread, unless it has an `executor`."""
    return _decorate("frontend", function, options)


@overload
def human_tool(function: Body, /, **options: Unpack[ToolOptions]) -> Tool: ...
@overload
def human_tool(**options: Unpack[ToolOptions]) -> Callable[[Body], Tool]: ...
def human_tool(function: Any = None, /, **options: Unpack[ToolOptions]) -> Any:
    """Declare a tool that a person answers. The return annotation is the answer's type."""
    if unusable := options.keys() & {"executor", "timeout"}:
        raise TypeError(f"A human tool has no body to run, so it takes no {min(unusable)}=.")
    return _decorate("human", function, options)


@overload
def stub_tool(function: Body, /, **options: Unpack[ToolOptions]) -> Tool: ...
@overload
def stub_tool(**options: Unpack[ToolOptions]) -> Callable[[Body], Tool]: ...
def stub_tool(function: Any = None, /, **options: Unpack[ToolOptions]) -> Any:
    """Declare a tool whose body comes later, from `chat.tools.override(name, fn)`."""
    return _decorate("stub", function, options)


def provider_tool(spec: Mapping[str, Any], **look: Unpack[LookOptions]) -> Tool:
    """A tool that the model's vendor runs, such as web search. `spec` is sent as it is."""
    if not isinstance(spec, Mapping) or not spec:
        raise TypeError("provider_tool takes the vendor's own spec, such as {'type': 'web_search'}.")
    name = spec.get("name") or spec.get("type") or next(iter(spec))
    return Tool(name, "provider", SchemaParameters({}), provider_options=spec, look=_look(name, look))


def external_tool(name: str, **look: Unpack[LookOptions]) -> Tool:
    """Draw calls that run elsewhere. The model is never offered it."""
    return Tool(name, "external", SchemaParameters({}), look=_look(name, look))


def agent_tool(
    name: str,
    description: str,
    *,
    model: ModelLike | None = None,
    options: Mapping[str, Any] | None = None,
    tools: Iterable[Any] = (),
    system: str | None = None,
) -> Tool:
    """A sub-agent: a nested run on one task, by default with the parent's model."""
    from .toolkit import Toolkit

    if model is None and options:
        raise TypeError(f"Sub-agent {name!r} has options= but no model=. Options belong to a model: name it.")

    def body(task: str) -> None:
        """:param task: The whole task. The agent sees nothing else of this conversation."""

    agent = SubAgent(None if model is None else resolve_model(model, options), Toolkit.of(tools), system)
    declared = tool(body, name=name, description=description, display="standalone")
    return replace(declared, kind="agent", function=None, agent=agent)


def _decorate(kind: ToolKind, function: Body | None, options: ToolOptions) -> Any:
    if function is None:
        return lambda function: _decorate(kind, function, options)
    if isinstance(function, Tool) and kind == "frontend":
        return _redeclare(function, options)
    if not callable(function):
        raise TypeError(f"A tool is made from a function, not {function!r}. To name it, pass name=.")
    inner = next((layer for layer in layers_of(function) if isinstance(layer, Tool)), None)
    if inner is not None and kind == "frontend":
        kind = _kind_around(inner, function)
    try:
        body = Function(function)
    except ValueError:
        raise TypeError(f"{function!r} has no signature. Wrap it in a function with type hints.") from None
    name = options.get("name") or body.name
    _check(name, options)
    if (given := options.get("parameters")) is None and inner is not None:
        given = inner.parameters

    # Given parameters have their own descriptions, so nothing is moved to them.
    hidden = body.bound | {body.context or ""}
    description, notes = split_docstring(body.doc, body.parameters if given is None else (), hidden)
    body, parameters = _parameters(name, kind, body, given, notes)
    if inner is not None and body.doc == inner.__doc__:
        description = inner.description
    declared = replace(
        # Wrapping a tool must not drop its gate, its bounds or what it keeps from the model.
        inner or Tool(name, kind, parameters),
        kind=kind,
        parameters=parameters,
        description=description,
        function=body,
        answer=_answer(name, body) if kind == "human" else None,
    )
    return _redeclare(declared, {**options, "name": name, "parameters": None})


def _kind_around(inner: Tool, wrapper: Body) -> ToolKind:
    only_binds = isinstance(wrapper, functools.partial) and wrapper.func is inner
    if inner.function is None or inner.kind == "stub" or (inner.kind == "human" and not only_binds):
        raise TypeError(
            f"The {inner.kind} tool {inner.name!r} has no body to wrap. To change its options, pass the "
            "tool itself: tool(it, name=...)."
        )
    return inner.kind


def _redeclare(old: Tool, options: ToolOptions) -> Tool:
    """The same tool, but for the options given."""
    name = options.get("name") or old.name
    _check(name, options)
    if old.kind in ("agent", "human") and (unusable := options.keys() & {"executor", "timeout"}):
        raise TypeError(f"Tool {name!r} has no body to run, so it takes no {min(unusable)}=.")
    changes: dict[str, Any] = {**options, "name": name}
    given = _look(name, {key: changes.pop(key, None) for key in LookOptions.__annotations__})
    changes["look"] = replace(old.look, **{key: value for key, value in vars(given).items() if value})
    if (schema := changes.pop("parameters", None)) is not None:
        if old.function is None:
            changes["parameters"] = given_parameters(schema)
        else:
            changes["function"], changes["parameters"] = _parameters(name, old.kind, old.function, schema, {})
    changes["description"] = changes.get("description") or old.description
    changes["provider_options"] = changes.get("provider_options") or old.provider_options
    if old.kind in ("frontend", "backend"):
        changes["kind"] = "frontend" if changes.get("executor", old.executor) is None else "backend"
    return replace(old, **changes)


def _parameters(
    name: str, kind: ToolKind, body: Function, given: Any, descriptions: Mapping[str, str]
) -> tuple[Function, Parameters]:
    try:
        if given is not None:
            return fit(body, given_parameters(given), runs=kind not in ("human", "stub"))
        rest = next((p for p in body.signature.parameters.values() if p.kind is p.VAR_POSITIONAL), None)
        if rest and not (body.parameters or body.bound):
            raise TypeError(
                f"a model passes arguments by name, so it can't fill *{rest.name}. Take a list instead or, "
                "if this is a decorator's wrapper, put @functools.wraps on it."
            )
        return body, signature_parameters(body, body.parameters, descriptions)
    except TypeError as error:
        raise TypeError(f"Tool {name!r}: {error}") from None
    except ValueError as error:
        raise ValueError(f"Tool {name!r} has bad parameters=: {error}.") from None


def _answer(name: str, body: Function) -> Shape:
    annotation = body.signature.return_annotation
    try:
        return Shape(Any if annotation is body.signature.empty else body.resolve(annotation))
    except Exception as error:
        fix = remedy(error) or (
            "Use types that JSON can hold, or leave the annotation out and answer from a render function."
        )
        raise TypeError(
            f"Human tool {name!r}: no form can be made for the return type {annotation!r}. {fix}"
        ) from None


def _check(name: str, options: ToolOptions) -> None:
    _refuse_unknown(name, options, ToolOptions)
    gate, executor, timeout = (
        options.get("needs_approval", False),
        options.get("executor"),
        options.get("timeout"),
    )
    if not (isinstance(gate, bool | Approval) or callable(gate)):
        raise TypeError(
            f"Tool {name!r}: needs_approval= takes a bool, an Approval or a policy, not {gate!r}."
        )
    if not (executor is None or executor == "thread" or isinstance(executor, Executor)):
        raise TypeError(
            f"Tool {name!r}: executor= takes 'thread' or a concurrent.futures.Executor, not {executor!r}. "
            "For Dask, pass client.get_executor()."
        )
    if (converter := options.get("to_model_output")) is not None and not callable(converter):
        raise TypeError(f"Tool {name!r}: to_model_output= takes a function of the call, not {converter!r}.")
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise ValueError(f"Tool {name!r}: timeout= is a number of seconds above 0, not {timeout!r}.")


def _refuse_unknown(name: str, options: Mapping[str, Any], known: type) -> None:
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(
            f"Tool {name!r}: {min(unknown)}= is no option. There are: {', '.join(known.__annotations__)}."
        )


def _look(name: str, options: Mapping[str, Any]) -> Look:
    _refuse_unknown(name, options, LookOptions)
    render, captions, display = options.get("render"), options.get("render_text"), options.get("display")
    if captions is not None and not (
        isinstance(captions, tuple | list)
        and len(captions) == 2
        and all(isinstance(caption, str) or callable(caption) for caption in captions)
    ):
        raise TypeError(
            f"Tool {name!r}: render_text= is a pair, (running, complete), of strings or functions."
        )
    if display not in (None, "inline", "standalone"):
        raise ValueError(f"Tool {name!r}: display= is 'inline' or 'standalone', not {display!r}.")
    return Look(
        Renderer(render) if render else None, (captions[0], captions[1]) if captions else None, display
    )
