"""Components that take input. Whatever the browser sends is checked here before a callback sees it."""

import math
from collections.abc import Callable, Mapping
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_serializer, model_validator

from cellside.ui.callbacks import run_change
from cellside.ui.node import Local, Node, Pen, Wire, Words

Callback = Callable[..., object]


class Control(Node):
    """Holds a value. In a Form it is submitted under its name, which defaults to its label."""

    label: Words = Field(kw_only=False)
    name: str = ""
    required: bool = False
    disabled: bool = False
    on_change: Local[Callback | None] = None

    if TYPE_CHECKING:
        value: Any = None

    def parse(self, payload: object) -> object:
        """The Python value of what the browser sent, which is not blank."""
        raise NotImplementedError

    def blank(self) -> object:
        """The value of a control that was left empty."""
        return None

    def read(self, payload: object) -> object:
        """The checked value. Raises ValueError, in words for the person."""
        if self.disabled:
            return self.value
        if payload is None or payload == "":
            if self.required:
                raise ValueError("This is required.")
            return self.blank()
        return self.parse(payload)

    def to_wire(self, pen: Pen) -> Wire:
        wire = super().to_wire(pen)
        if pen.form:
            name = self.name or self.label
            if name in pen.form.controls:
                raise ValueError(f"Two controls of a Form are named {name!r}. Give each its own name.")
            pen.form.controls[name] = self
        if (callback := self.on_change) and not self.disabled:
            # The value stays out of the ref: a redraw that echoes it must not refuse the next change.
            identity = {prop: value for prop, value in wire.items() if prop != "value"}
            wire["$action"] = pen.bind(lambda sent: run_change(callback, self.read(sent)), identity, callback)
        return wire


def _number(payload: object, low: float | None, high: float | None) -> int | float:
    if isinstance(payload, str):  # Typed numbers travel as text, which keeps the digits of a long integer.
        try:
            payload = int(payload) if payload.strip().lstrip("+-").isdigit() else float(payload)
        except ValueError:
            raise ValueError("Enter a number.") from None
    if isinstance(payload, bool) or not isinstance(payload, int | float):
        raise ValueError("Enter a number.")
    if isinstance(payload, float) and not math.isfinite(payload):
        raise ValueError("Enter a finite number.")
    if low is not None and payload < low:
        raise ValueError(f"Enter at least {low:.15g}.")
    if high is not None and payload > high:
        raise ValueError(f"Enter at most {high:.15g}.")
    return payload


class Input(Control):
    """A field for a line of text, several lines, or a number."""

    value: Words = ""
    kind: Literal["text", "multiline", "number"] = "text"
    placeholder: Words = ""
    min: float | None = None
    max: float | None = None

    def blank(self) -> object:
        return None if self.kind == "number" else ""

    def read(self, payload: object) -> object:
        if self.disabled and self.kind == "number":
            return _number(self.value, None, None) if self.value else None
        return super().read(payload)

    def parse(self, payload: object) -> object:
        if self.kind == "number":
            return _number(payload, self.min, self.max)
        if not isinstance(payload, str):
            raise ValueError("Enter text.")
        if self.required and not payload.strip():
            raise ValueError("This is required.")
        return payload


def _by_label(options: object) -> object:
    if isinstance(options, str | bytes | Mapping) or not hasattr(options, "__iter__"):
        return options
    labelled: dict[str, object] = {}
    for option in options:
        is_pair = isinstance(option, dict) and option.keys() == {"label", "value"}
        label, value = (str(option["label"]), option["value"]) if is_pair else (str(option), option)
        if not label or label in labelled:
            raise ValueError(f"the option {label!r} is blank or repeated; each needs its own label")
        labelled[label] = value
    return labelled


class Choice(Control):
    """One of several options: a list, or a mapping from label to value."""

    if TYPE_CHECKING:
        options: Any = Field(kw_only=False)
    else:
        options: Annotated[dict[Words, Any], BeforeValidator(_by_label)] = Field(kw_only=False, min_length=1)
    value: Any = None

    @model_validator(mode="after")
    def _value_is_offered(self) -> Self:
        if self.value is not None and self.value not in self.options.values():
            raise ValueError(f"value {self.value!r} is not one of the options")
        return self

    @field_serializer("options")
    def _labels(self, options: dict[str, object]) -> list[str]:
        return list(options)

    @field_serializer("value")
    def _chosen_label(self, chosen: object) -> str | None:
        return next((label for label, value in self.options.items() if value == chosen), None)

    def parse(self, payload: object) -> object:
        if not isinstance(payload, str) or payload not in self.options:
            raise ValueError("Choose one of the options.")
        return self.options[payload]


class Select(Choice):
    """A drop-down list."""

    placeholder: Words = ""


class RadioGroup(Choice):
    """A few options, all in view."""


class Checkbox(Control):
    """Yes or no. A required one must be ticked."""

    value: bool = False

    def blank(self) -> object:
        return False

    def parse(self, payload: object) -> object:
        if not isinstance(payload, bool):
            raise ValueError("Tick the box or leave it empty.")
        if self.required and not payload:
            raise ValueError("Tick this to go on.")
        return payload


class DatePicker(Control):
    """A date."""

    value: date | None = None
    min: date | None = None
    max: date | None = None

    def parse(self, payload: object) -> object:
        try:
            day = date.fromisoformat(payload if isinstance(payload, str) else "")
        except ValueError:
            raise ValueError("Enter a date.") from None
        if self.min and day < self.min:
            raise ValueError(f"Choose {self.min} or later.")
        if self.max and day > self.max:
            raise ValueError(f"Choose {self.max} or earlier.")
        return day


class Slider(Control):
    """A number in a range. It gives an int if min and step are whole."""

    value: float | None = None
    min: float = 0
    max: float = 100
    step: float = Field(default=1, gt=0)

    @model_validator(mode="after")
    def _is_in_range(self) -> Self:
        if self.min >= self.max:
            raise ValueError(f"min ({self.min:g}) must be less than max ({self.max:g})")
        if self.value is not None and not self.min <= self.value <= self.max:
            raise ValueError(f"value ({self.value:g}) must be between {self.min:g} and {self.max:g}")
        return self

    def blank(self) -> object:
        return self.parse(self.min if self.value is None else self.value)

    def read(self, payload: object) -> object:
        return self.blank() if self.disabled else super().read(payload)

    def parse(self, payload: object) -> object:
        number = _number(payload, self.min, self.max)
        return int(number) if self.min % 1 == self.step % 1 == number % 1 == 0 else float(number)
