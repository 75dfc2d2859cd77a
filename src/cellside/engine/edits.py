"""A person's change to a gated call's arguments."""

from collections.abc import Mapping
from typing import Any

from ..thread.approval import ApprovalError
from ..thread.base import JsonObject
from ..thread.returning import restored
from ..tools.parameters import Arguments, Parameters
from ..tools.shapes import Invalid, as_input


class EditRefused(ApprovalError):
    def __init__(self, cause: Exception) -> None:
        super().__init__(f"The edited arguments are not valid: {cause}")
        self.fields = getattr(cause, "fields", {})


def apply_edit(
    parameters: Parameters, written: JsonObject, shown: JsonObject, args: Mapping[str, Any], whole: bool
) -> tuple[JsonObject, Arguments] | None:
    """The arguments as they are now written, and validated. None if nothing has changed.

    `args` holds the arguments to change or, with `whole`, all of them as a view returns them.
    """
    if not isinstance(args, Mapping):
        raise ApprovalError(f"args= takes a dict of arguments, not {args!r:.80}.")
    try:
        if whole:
            raw = restored(dict(args), written)
        else:  # What is handed back as it was shown, such as a mask, is no change.
            raw = written | {k: v for k, v in as_input(args).items() if repr(v) != repr(shown.get(k, ...))}
        # Validating again would have a default's factory make a value that was never shown.
        if written.keys() <= raw.keys() and repr(shown | raw) == repr(shown | written):
            return None
        return raw, _validated(parameters, raw, written)
    except Exception as error:
        raise EditRefused(error) from None


def _validated(parameters: Parameters, raw: JsonObject, written: JsonObject) -> Arguments:
    """More strictly than what a model writes, since the result runs as approved."""
    known = parameters.schema.get("properties")
    if known and not parameters.schema.get("additionalProperties"):
        for name in raw.keys() - written.keys() - known.keys():  # pydantic may just ignore it.
            raise Invalid([([name], f"There is no such argument. There are: {', '.join(known)}")])
    arguments = parameters.validate(raw)
    emptied = [name for name, value in raw.items() if value is None and written.get(name, ...) is not None]
    for name in emptied:  # From a model, null means the default.
        if arguments.json.get(name) is not None:
            raise Invalid([([name], "This can't be none")])
    return arguments
