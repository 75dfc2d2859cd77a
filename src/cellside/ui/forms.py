"""Buttons, and forms that submit several controls at once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from cellside.ui.callbacks import run_change, run_click
from cellside.ui.controls import Callback, Control
from cellside.ui.node import Container, Local, Node, Pen, Wire, Words


class FieldError(ValueError):
    """Refuses a form. Each fault shows beside the control of that name."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        super().__init__(" ".join(f"{name}: {fault}" for name, fault in fields.items()))
        self.fields = dict(fields)


@dataclass
class FormScope:
    """The controls that were drawn inside a Form."""

    on_submit: Callback | None
    controls: dict[str, Control] = field(default_factory=dict)
    has_button: bool = False

    def read(self, payload: object) -> dict[str, object]:
        """The form's values by name."""
        if not isinstance(payload, dict) or payload.keys() != self.controls.keys():
            raise ValueError("The form has changed since it was drawn. Check it and submit again.")
        values, faults = {}, {}
        for name, control in self.controls.items():
            try:
                values[name] = control.read(payload[name])
            except ValueError as error:
                faults[name] = str(error)
        if faults:
            raise FieldError(faults)
        return values


class Button(Node):
    """A button. Its callback may take the value, which defaults to the label.

    In a Form, one with `submit=True` or without a callback submits, and the form's values are passed.
    """

    label: Words = Field(kw_only=False)
    variant: Literal["default", "primary", "danger", "ghost"] = "default"
    submit: bool = False
    disabled: bool = False
    value: Local[Any] = None
    on_click: Local[Callback | None] = None

    def to_wire(self, pen: Pen) -> Wire:
        wire, form = super().to_wire(pen), pen.form
        if form and (self.submit or not self.on_click):
            form.has_button = wire["submit"] = True
            if (target := self.on_click or form.on_submit) and not self.disabled:
                wire["$action"] = pen.bind(lambda sent: run_change(target, form.read(sent)), wire, target)
        elif self.submit:
            raise ValueError(f"The Button {self.label!r} has submit=True but is in no Form. Put it in one.")
        elif (callback := self.on_click) and not self.disabled:
            value = self.label if self.value is None else self.value
            wire["$action"] = pen.bind(lambda _: run_click(callback, value), self.label, callback, value)
        return wire


class Form(Container):
    """Submits the values of the controls inside it, as a dict by name."""

    submit_label: Words = "Submit"
    on_submit: Local[Callback | None] = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *children: object,
            on_submit: Callback | None = None,
            submit_label: str = "Submit",
            key: str | int | None = None,
        ): ...

    def to_wire(self, pen: Pen) -> Wire:
        if pen.form:
            raise ValueError("A Form is inside another Form. Put them side by side.")
        pen.form = form = FormScope(self.on_submit)
        try:
            wire = super().to_wire(pen)
        finally:
            pen.form = None
        if (callback := self.on_submit) and not form.has_button:
            wire["$action"] = pen.bind(
                lambda sent: run_change(callback, form.read(sent)), list(form.controls), callback
            )
        return wire
