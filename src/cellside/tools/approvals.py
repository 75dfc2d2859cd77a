"""The rules of a gate: what a policy may return, and what each response means."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from ..thread.approval import ALLOWING_KINDS, Answer, Approval, ApprovalError, Option, Question
from .shapes import Invalid
from .visuals import is_instance

_USUAL_OPTIONS: list[dict[str, Any]] = [
    {"id": "allow", "kind": "allow-once", "label": "Allow"},
    {"id": "always", "kind": "allow-always", "label": "Always approve"},
    {"id": "deny", "kind": "reject-once", "label": "Deny"},
]


def request_for(verdict: object) -> Approval | None:
    """What `needs_approval`, or its policy, asks for. None means that there is no gate."""
    if isinstance(verdict, Approval):
        return verdict
    # A comparison on a NumPy or pandas value gives NumPy's own boolean.
    if isinstance(verdict, bool) or is_instance(verdict, "numpy", "bool_"):
        return Approval(options=_USUAL_OPTIONS) if verdict else None
    raise TypeError(
        f"The approval policy returned {verdict!r:.80}. It must return True, False, an Approval, "
        "Approval.allow() or Approval.deny()."
    )


def asks_the_same(one: Approval, other: Approval) -> bool:
    return (one.display, one.options, one.questions) == (other.display, other.options, other.questions)


def is_lasting(option: Option | None) -> bool:
    return option is not None and option.kind in ("allow-always", "reject-always")


def decide(
    gate: Approval,
    *,
    approved: bool | None = None,
    option_id: str | None = None,
    text: str | None = None,
    answers: Mapping[str, Any] | None = None,
    reason: str | None = None,
    edited: bool = False,
) -> Approval:
    """The gate with its outcome. Raises ApprovalError for a response that doesn't fit it."""
    for name, value, kind in [("approved", approved, bool), ("text", text, str), ("reason", reason, str)]:
        if value is not None and not isinstance(value, kind):
            raise ApprovalError(f"{name}= takes a {kind.__name__}, not {value!r:.80}.")
    if text is not None and not gate.accepts_text:
        raise ApprovalError("This gate takes no text.")

    if answers is not None:
        if gate.display != "questions":
            raise ApprovalError("This gate asks no questions, so it takes no answers=.")
        if approved is not None or option_id is not None:
            raise ApprovalError("Give answers= alone, without approved= or option_id=.")
        return gate.but(approved=True, answers=_read_answers(gate, answers), reason=reason)
    if gate.display == "questions" and (approved is not False or option_id is not None):
        raise ApprovalError("This gate asks questions. Give answers=, or approved=False.")

    if option_id is not None:
        if (option := gate.option(option_id)) is None:
            known = ", ".join(option.id for option in gate.options) or "none"
            raise ApprovalError(f"This gate has no option {option_id!r}. It has: {known}.")
        if approved is None and (approved := ALLOWING_KINDS.get(option.kind)) is None:
            raise ApprovalError(f"Option {option_id!r} has a custom kind, so say approved=True or False.")
    elif approved is None:
        if text is not None and gate.display == "decision":
            raise ApprovalError("Text alone doesn't decide this gate. Add approved=True or False.")
        if text is None and not edited:
            raise ApprovalError("The response is empty. Give approved=, option_id=, text= or answers=.")
        approved = True
    return gate.but(approved=approved, option_id=option_id, text=text, reason=reason)


def _read_answers(gate: Approval, answers: Mapping[str, Any]) -> dict[str, Answer]:
    if not isinstance(answers, Mapping):
        raise ApprovalError("answers= maps each question's id to {'option_ids': [...], 'text': ...}.")
    questions = {question.id: question for question in gate.questions}
    for unknown in answers.keys() - questions.keys():
        raise ApprovalError(f"This gate has no question {unknown!r}. It has: {', '.join(questions)}.")
    return {id_: _read_answer(question, answers.get(id_, {})) for id_, question in questions.items()}


def _read_answer(question: Question, given: Any) -> Answer:
    def refusal(cause: str) -> ApprovalError:
        return ApprovalError(f"Question {question.id!r} {cause}.")

    try:
        answer = Answer.model_validate(given)
    except ValidationError as error:
        raise refusal(f"has a malformed answer: {Invalid.of(error)}") from None
    chosen, has_text = answer.option_ids, bool(answer.text and answer.text.strip())
    for unknown in set(chosen) - {option.id for option in question.options}:
        raise refusal(f"has no option {unknown!r}")
    if len(set(chosen)) < len(chosen):
        raise refusal("was given the same option twice")
    if len(chosen) > 1 and not question.multiple:
        raise refusal("takes only one option")
    if has_text and question.options and not question.allow_freeform:
        raise refusal("takes options, not text")
    if not (chosen or has_text):
        raise refusal("is unanswered")
    return answer
