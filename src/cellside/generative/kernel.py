"""`kernel_tools`: the model looks at the notebook's variables, and runs code among them."""

import ast
import inspect
import itertools
import linecache
import sys
from collections.abc import Awaitable
from types import CodeType, ModuleType
from typing import Annotated, Any

from pydantic import Field

from .. import ui
from ..notebook.kernel import current_shell
from ..thread.messages import ToolCall
from ..tools.declare import tool
from ..tools.reading import cut
from ..tools.results import ToolResult
from ..tools.tool import Gate
from ..tools.toolkit import Toolkit
from ..tools.visuals import is_instance, is_visual
from ..ui.frames import as_frame, is_lazy
from ..ui.summaries import column_types

_MOST_VARIABLES = 200
_SHELL_NAMES = {"In", "Out", "exit", "quit", "get_ipython"}
_runs = itertools.count(1)

Python = Annotated[str, Field(json_schema_extra={"contentMediaType": "text/x-python"})]


def kernel_tools(*, namespace: dict[str, Any] | None = None, needs_approval: Gate = True) -> Toolkit:
    """Two tools: `list_variables`, which never gives values, and `run_python`.

    Args:
        namespace: The variables to work among. By default the notebook's, or those of `__main__`.
        needs_approval: The gate on `run_python`. Without one, the model can do whatever you can.
    """

    def scope() -> dict[str, Any]:
        if namespace is not None:
            return namespace
        return shell.user_ns if (shell := current_shell()) else vars(sys.modules["__main__"])

    @tool(render_text=("Listing variables", "Listed variables"))
    def list_variables() -> str:
        """List the notebook's variables: names, types, shapes and columns, but no values."""
        hidden = getattr(current_shell(), "user_ns_hidden", {})
        found = [
            (name, value)
            for name, value in scope().items()
            if not (
                name.startswith("_") or name in _SHELL_NAMES or (name in hidden and hidden[name] is value)
            )
        ]
        # Data first, so that a star import can't push it past the limit.
        found.sort(key=lambda pair: isinstance(pair[1], ModuleType) or callable(pair[1]))
        lines = [f"{name}: {_describe(value)}" for name, value in found[:_MOST_VARIABLES]]
        if len(found) > _MOST_VARIABLES:
            lines.append(f"and {len(found) - _MOST_VARIABLES:,} more")
        return "\n".join(lines) or "There are no variables."

    @tool(needs_approval=needs_approval)
    def run_python(code: Python) -> Any:
        """Run Python in the user's notebook, like a cell. You get what it prints, and its last expression.

        Args:
            code: Variables that it sets stay in the notebook.
        """
        return _run(code, scope())

    run_python.render(failures=True)(_draw_run)
    return Toolkit(list_variables, run_python)


def _describe(value: Any) -> str:
    """Only known types are asked anything: a property or a repr could run a query, or hold a key."""
    kind = type(value)
    if issubclass(kind, ModuleType):
        return f"module {value.__name__}"
    library = str(kind.__module__).partition(".")[0]
    name = kind.__name__ if library in ("builtins", "__main__") else f"{library}.{kind.__name__}"
    if kind in (list, tuple, dict, set, frozenset):
        return f"{name} of {len(value):,}"
    if is_instance(value, "numpy", "ndarray"):
        return f"{name}, shape {value.shape}, {value.dtype}"
    if library in ("torch", "jax", "jaxlib", "xarray", "scipy") and hasattr(kind, "shape"):
        return f"{name}, shape {tuple(value.shape)}"
    try:
        eager = not is_lazy(value)
        if not eager and library in ("polars", "dask", "dask_expr", "_duckdb", "ibis"):
            return f"{name}, {column_types(value)}"
        frame = as_frame(value) if eager else None
    except Exception:
        return name
    return name if frame is None else f"{name}, {len(frame):,} rows: {column_types(frame)}"


def _compile(code: str) -> tuple[CodeType, CodeType | None]:
    """The statements, and apart from them a last expression whose value a cell would show."""
    source = shell.transform_cell(code) if (shell := current_shell()) else code
    filename = f"<run_python {next(_runs)}>"
    # Lets tracebacks and `inspect` show these lines.
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    tree = ast.parse(source, filename)
    options: dict[str, Any] = {"flags": ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, "dont_inherit": True}
    last = None
    if tree.body and isinstance(final := tree.body[-1], ast.Expr):
        rest = source.encode().splitlines()[(final.end_lineno or 1) - 1][final.end_col_offset :]
        if not rest.lstrip().startswith(b";"):
            tree.body.pop()
            last = compile(ast.Expression(final.value), filename, "eval", **options)
    return compile(tree, filename, "exec", **options), last


def _run(code: str, scope: dict[str, Any]) -> Any | Awaitable[Any]:
    body, last = _compile(code)
    if not any(part and part.co_flags & inspect.CO_COROUTINE for part in (body, last)):
        exec(body, scope)
        return _result(eval(last, scope) if last else None)

    async def run() -> Any:
        value = None
        for part in filter(None, (body, last)):
            value = eval(part, scope)
            value = await value if part.co_flags & inspect.CO_COROUTINE else value
        return _result(value)

    return run()


def _result(value: object) -> Any:
    if value is None:
        return "The code ran, and has no last value."
    if is_visual(value):
        return ToolResult(value, artifact=value)
    from IPython.lib.pretty import pretty

    text = cut(pretty(value))
    return ToolResult(text, artifact=ui.Code(text))


def _draw_run(call: ToolCall) -> object:
    code = ui.Code(str(call.args.get("code", "")), "python")
    if call.traceback:
        return [code, ui.Box(ui.Code(call.traceback.rstrip(), "traceback"), tone="danger", padding=1)]
    if call.status == "running":
        return [code, ui.Progress(label="Running") if call.timing else None]
    denied = call.approval is not None and call.approval.approved is False  # Its receipt says so.
    failed = call.settled and not call.done and not denied
    return [code, ui.Caption(call.preview) if failed else call.artifact]
