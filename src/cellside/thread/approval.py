"""An approval gate: what is asked, and what was decided."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from .base import JsonObject, Record

ALLOWING_KINDS = {"allow-once": True, "allow-always": True, "reject-once": False, "reject-always": False}
_REFUSAL = re.compile(
    r"(don.?t|do not|never|not now|no thanks)\b|no,|(no|deny|reject|decline|cancel|abort|stop|skip)\W*$", re.I
)


class ApprovalError(ValueError):
    """A response to a gate was refused. The gate stays as it was."""


def _refuse_repeats(what: str, ids: Iterable[str]) -> None:
    ids = list(ids)
    if repeated := next((id_ for id_ in ids if ids.count(id_) > 1), None):
        raise ValueError(f"Two {what}s have the id {repeated!r}. Give each its own.")


class Choice(Record):
    """One option of a question. A plain string serves as both id and label."""

    id: str
    label: str = ""
    description: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return {"id": value} if isinstance(value, str) else value


class Option(Choice):
    """One way to answer a gate. `confirm` adds a step, with its own question if it is a string."""

    kind: str = "allow-once"
    grants: tuple[str, ...] = ()
    confirm: bool | str = False

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if kind not in ALLOWING_KINDS and not kind.startswith("_"):
            raise ValueError(f"use one of {', '.join(ALLOWING_KINDS)}, or a custom kind that starts with '_'")
        return kind


class Question(Record):
    id: str
    prompt: str
    header: str = ""
    options: tuple[Choice, ...] = ()
    multiple: bool = False
    allow_freeform: bool = False


class Answer(Record):
    option_ids: tuple[str, ...] = ()
    text: str | None = None


class Approval(Record):
    """A request for a decision and, on a call, its outcome. Options and questions may be dicts."""

    id: str = ""
    prompt: str = ""
    display: Literal["decision", "select", "text", "questions"] = "decision"
    allow_freeform: bool = False
    dismissible: bool = False
    options: tuple[Option, ...] = ()
    questions: tuple[Question, ...] = ()
    timeout: float | None = Field(default=None, gt=0)

    approved: bool | None = None
    reason: str | None = None
    option_id: str | None = None
    text: str | None = None
    answers: dict[str, Answer] | None = None
    is_automatic: bool = False
    resolution: Literal["cancelled", "expired"] | None = None

    edited: bool = False
    """Whether the person changed the arguments."""
    expires: float | None = None
    args_form: JsonObject | None = Field(default=None, repr=False)
    """While the gate is open, the schema for editing the arguments. Its default holds them as written."""

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            options: Sequence[Option | Mapping[str, Any] | str] = (),
            questions: Sequence[Question | Mapping[str, Any]] = (),
            **fields: Any,
        ) -> None: ...

    @model_validator(mode="after")
    def _answerable(self) -> Self:
        if (self.display == "questions") != bool(self.questions):
            raise ValueError("questions= and display='questions' go together. Give both or neither.")
        if self.display == "select" and not self.options:
            raise ValueError("display='select' needs options=.")
        _refuse_repeats("option", (option.id for option in self.options))
        for option in () if self.id else self.options:  # One with an id was saved, without its defaults.
            may_refuse = self.display == "decision" or _REFUSAL.match(option.label or option.id)
            if may_refuse and "kind" not in option.model_fields_set:
                raise ValueError(
                    f"Say whether the option {option.id!r} runs the tool: "
                    "give it kind='allow-once' or kind='reject-once'."
                )
        _refuse_repeats("question", (question.id for question in self.questions))
        for question in self.questions:
            _refuse_repeats("option", (option.id for option in question.options))
        return self

    @classmethod
    def allow(cls, reason: str | None = None) -> Self:
        """A policy's own decision to run the tool."""
        return cls(approved=True, reason=reason, is_automatic=True)

    @classmethod
    def deny(cls, reason: str | None = None) -> Self:
        """A policy's own decision not to run the tool."""
        return cls(approved=False, reason=reason, is_automatic=True)

    @property
    def is_open(self) -> bool:
        return self.approved is None and self.resolution is None

    @property
    def accepts_text(self) -> bool:
        return self.display == "text" or (self.allow_freeform and self.display != "questions")

    def option(self, option_id: str | None) -> Option | None:
        return next((option for option in self.options if option.id == option_id), None)
