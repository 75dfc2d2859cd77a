import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from cellside import Approval, ApprovalError, ToolContext, human_tool, tool
from tests.support.chats import paused, results_sent, run_one, scripted, settled, texts_sent, until, use

OPTIONS = [
    {"id": "once", "kind": "allow-once"},
    {"id": "ever", "kind": "allow-always", "grants": ["write:*"], "confirm": True},
    {"id": "no", "kind": "reject-once"},
    {"id": "never", "kind": "reject-always"},
    {"id": "later", "kind": "_defer"},
]
DECISION = Approval(options=OPTIONS)
FREE_DECISION = Approval(allow_freeform=True)
SELECT = Approval(display="select", options=OPTIONS)
FREE_SELECT = Approval(display="select", options=OPTIONS, allow_freeform=True)
TEXT = Approval(display="text")
QUESTIONS = Approval(
    display="questions",
    allow_freeform=True,
    questions=[
        {"id": "one", "prompt": "One?", "options": ["a", "b"]},
        {"id": "many", "prompt": "Many?", "options": ["a", "b"], "multiple": True, "allow_freeform": True},
        {"id": "why", "prompt": "Why?"},
    ],
)
ANSWERS = {
    "one": {"option_ids": ["a"]},
    "many": {"option_ids": ["a", "b"], "text": "c"},
    "why": {"text": "So"},
}


def payment(gate):
    """A gated tool, and the amounts that it has paid."""
    paid = []

    @tool(needs_approval=gate)
    def pay(amount: int = 1, to: str = "Ada"):
        paid.append(amount)
        return "Paid"

    return pay, paid


@pytest.mark.parametrize(
    ("gate", "response", "approved"),
    [
        (True, {"approved": True, "reason": "Fine"}, True),
        (True, {"approved": False, "reason": "Too much"}, False),
        (True, {"option_id": "allow"}, True),
        (True, {"option_id": "deny"}, False),
        (DECISION, {"option_id": "once"}, True),
        (DECISION, {"option_id": "ever"}, True),
        (DECISION, {"option_id": "no"}, False),
        (DECISION, {"option_id": "never"}, False),
        (DECISION, {"option_id": "later", "approved": True}, True),
        (DECISION, {"option_id": "once", "approved": False}, False),
        (DECISION, {"option_id": "no", "approved": True}, True),
        (FREE_DECISION, {"approved": False, "text": "Ask Bo"}, False),
        (TEXT, {"text": "For rent"}, True),
        (FREE_SELECT, {"text": "For rent"}, True),
        (QUESTIONS, {"answers": ANSWERS}, True),
        (QUESTIONS, {"approved": False}, False),
    ],
)
async def test_a_response_decides_the_gate(gate, response, approved):
    pay, paid = payment(gate)
    chat, call = await paused(pay)
    assert (call.status, call.reason, call.can_answer, paid) == ("requires-action", "tool-calls", True, [])
    call.respond_to_approval(**response)
    call = await settled(chat)
    assert (call.approval.approved, call.is_error, paid) == (approved, not approved, [1] * approved)
    assert (call.status, call.approval.is_automatic, chat.messages[-1].text) == ("complete", False, "Done")
    for name in response.keys() - {"answers"}:
        assert getattr(call.approval, name) == response[name]
    assert response.get("text", "") in results_sent(chat)[0]
    assert approved or response.get("reason", "denied") in results_sent(chat)[0]


@pytest.mark.parametrize(
    ("gate", "response", "cause"),
    [
        (DECISION, {}, "empty"),
        (DECISION, {"approved": "no"}, "takes a bool"),
        (DECISION, {"option_id": "other"}, "no option 'other'"),
        (DECISION, {"option_id": "other", "approved": True}, "no option 'other'"),
        (DECISION, {"option_id": "later"}, "custom kind"),
        (DECISION, {"approved": True, "text": "Hi"}, "takes no text"),
        (SELECT, {"text": "Hi"}, "takes no text"),
        (FREE_DECISION, {"text": "Hi"}, "Text alone"),
        (DECISION, {"answers": ANSWERS}, "no questions"),
        (QUESTIONS, {"answers": ANSWERS, "approved": True}, "alone"),
        (QUESTIONS, {"answers": ANSWERS, "option_id": "a"}, "alone"),
        (QUESTIONS, {"answers": ANSWERS, "text": "Hi"}, "takes no text"),
        (QUESTIONS, {"approved": True}, "asks questions"),
        (QUESTIONS, {"approved": False, "option_id": "a"}, "asks questions"),
        (QUESTIONS, {"args": {"amount": 2}}, "asks questions"),
        (QUESTIONS, {"answers": {**ANSWERS, "extra": {"text": "x"}}}, "no question 'extra'"),
        (QUESTIONS, {"answers": {**ANSWERS, "one": {"option_ids": ["z"]}}}, "no option 'z'"),
        (QUESTIONS, {"answers": {"one": ANSWERS["one"]}}, "unanswered"),
        (QUESTIONS, {"answers": {**ANSWERS, "why": {"text": " \n"}}}, "unanswered"),
        (QUESTIONS, {"answers": {**ANSWERS, "many": {"option_ids": ["a", "a"]}}}, "twice"),
        (QUESTIONS, {"answers": {**ANSWERS, "one": {"option_ids": ["a", "b"]}}}, "only one"),
        (QUESTIONS, {"answers": {**ANSWERS, "one": {"text": "c"}}}, "not text"),
        (QUESTIONS, {"answers": {**ANSWERS, "one": "a"}}, "malformed"),
        (DECISION, {"option_id": "ever", "args": {"amount": "lots"}}, "amount: Input should be"),
    ],
)
async def test_a_refused_response_changes_nothing(gate, response, cause):
    pay, paid = payment(gate)
    chat, call = await paused(pay)
    with pytest.raises(ApprovalError, match=cause):
        call.respond_to_approval(**response)
    assert (chat.pending, chat.remembered, paid) == ((call,), {}, [])
    call.respond_to_approval(False)


def test_which_gates_accept_text():
    gates = [DECISION, SELECT, QUESTIONS, TEXT, FREE_DECISION, FREE_SELECT]
    assert [gate.accepts_text for gate in gates] == [False] * 3 + [True] * 3


async def test_the_tool_and_the_model_get_the_answers():
    @tool(needs_approval=QUESTIONS)
    def plan(ctx: ToolContext):
        return len(ctx.approval.answers["many"].option_ids)

    chat, call = await paused(plan)
    call.respond_to_approval(answers=ANSWERS)
    assert (await settled(chat)).result == 2
    assert '"why":{"text":"So"}' in results_sent(chat)[0]


async def test_a_gate_opens_only_on_valid_arguments_and_shows_what_will_run():
    pay, _ = payment(True)
    assert (await run_one(pay, amount="lots")).approval is None
    _, call = await paused(pay, amount="3")
    assert call.args == call.input == {"amount": 3, "to": "Ada"}
    assert [option.id for option in call.approval.options] == ["allow", "always", "deny"]


async def test_changing_a_snapshots_arguments_cannot_change_what_was_approved():
    @tool(needs_approval=lambda args: args["paths"].append("by the policy") or True)
    def erase(paths: list[str]):
        return paths

    chat, call = await paused(erase, paths=["a"])
    call.args["paths"].append("by a renderer")
    call.respond_to_approval(True)
    assert (await settled(chat)).result == ["a"]


async def test_edited_arguments_run_and_the_model_is_told():
    pay, paid = payment(True)
    chat, call = await paused(pay, amount=9, to="Bo")
    call.respond_to_approval(True, args={"amount": 2})
    assert ((await settled(chat)).args, paid) == ({"amount": 2, "to": "Bo"}, [2])
    assert "edited" in results_sent(chat)[0]
    assert '"amount":2' in results_sent(chat)[0]


async def test_the_model_is_told_of_an_edit_even_if_the_tool_is_stopped():
    started = asyncio.Event()

    @tool(needs_approval=True)
    async def pay(amount: int):
        started.set()
        await asyncio.Event().wait()

    chat, call = await paused(pay, amount=9)
    call.respond_to_approval(True, args={"amount": 2})
    await started.wait()
    chat.stop()
    assert '"amount":2' in (await settled(chat)).model_content


async def test_a_policy_that_denies_an_edit_closes_the_gate():
    pay, paid = payment(lambda args: Approval.deny("Over 100") if args["amount"] > 100 else True)
    chat, call = await paused(pay)
    call.respond_to_approval(True, args={"amount": 500})
    approval = (await settled(chat)).approval
    assert (approval.approved, approval.is_automatic, approval.reason, paid) == (False, True, "Over 100", [])


async def test_a_policy_that_raises_on_an_edit_never_allows_it():
    pay, paid = payment(lambda args: 1 / args["amount"] > 0)
    chat, call = await paused(pay)
    call.respond_to_approval(True, args={"amount": 0})
    content = (await settled(chat)).model_content
    assert paid == []
    assert "did not run" in content
    assert "ran with" not in content.lower()


async def test_an_edit_can_raise_a_new_question_that_the_old_click_cannot_answer():
    pay, paid = payment(lambda args: TEXT if args["amount"] > 100 else True)
    chat, first = await paused(pay)
    first.respond_to_approval(True, args={"amount": 500})
    await chat.wait()
    with pytest.raises(ApprovalError, match="another"):
        first.respond_to_approval(True)
    chat.pending[0].respond_to_approval(text="Rent")
    await chat.wait()
    assert paid == [500]


@pytest.mark.parametrize(
    ("verdict", "approved"), [(Approval.allow("Small"), True), (Approval.deny("Frozen"), False)]
)
async def test_a_policy_can_decide_by_itself(verdict, approved):
    async def policy(args):
        return verdict

    pay, paid = payment(policy)
    call = await run_one(pay)
    assert (call.approval.approved, call.approval.is_automatic, paid) == (approved, True, [1] * approved)
    assert approved or "Frozen" in call.model_content


async def test_a_policy_gets_the_validated_arguments():
    pay, paid = payment(lambda args: np.int64(args["amount"]) > 10 and args["to"] == "Ada")
    assert ((await run_one(pay, amount="5")).approval, paid) == (None, [5])
    await paused(pay, amount=50)


@pytest.mark.parametrize(
    "policy", [lambda args: None, lambda args: "yes", lambda args: 0, lambda args: 1 / 0]
)
async def test_a_broken_policy_never_allows(policy):
    pay, paid = payment(policy)
    call = await run_one(pay)
    assert (call.is_error, paid) == (True, [])
    assert "policy" in call.model_content


async def test_gates_of_one_step_are_independent():
    pay, paid = payment(True)
    step = [use("pay", amount=1), use("pay", amount=2), use("free")]
    chat = scripted(step, "Done", tools=[pay, tool(lambda: "Free", name="free")])
    chat.send("Go")
    await chat.wait()
    first, second = chat.pending
    assert chat.messages[-1].tool_calls[2].done
    second.respond_to_approval(True)
    await chat.wait()
    assert (paid, chat.pending, len(chat.model.requests)) == ([2], (first,), 1)
    first.respond_to_approval(False)
    await chat.wait()
    assert (paid, results_sent(chat)[1:]) == ([2], ["Paid", "Free"])


async def test_a_slow_policy_holds_up_no_other_gate():
    release = asyncio.Event()

    async def policy(args):
        if args["amount"] == 1:
            await release.wait()
        return True

    pay, paid = payment(policy)
    chat = scripted([use("pay", amount=1), use("pay", amount=2)], "Done", tools=[pay])
    chat.send("Go")
    async with asyncio.timeout(20):
        [call] = await until(lambda: chat.pending)
        call.respond_to_approval(True)
        await until(lambda: paid == [2])


async def test_of_many_answers_at_once_exactly_one_counts():
    pay, paid = payment(True)
    chat, call = await paused(pay)
    with ThreadPoolExecutor(8) as views:
        clicks = [views.submit(call.respond_to_approval, True) for _ in range(8)]
    await chat.wait()
    refusals = [str(click.exception()) for click in clicks if click.exception()]
    assert refusals == ["This call of 'pay' was already answered."] * 7
    assert paid == [1]


@pytest.mark.parametrize(
    "end",
    [
        lambda chat: chat.stop(),
        lambda chat: chat.send("Never mind"),
        lambda chat: chat.edit(chat.messages[0], "Never mind"),
        lambda chat: chat.regenerate(),
    ],
    ids=["stop", "send", "edit", "regenerate"],
)
async def test_ending_the_run_cancels_the_gate(end):
    pay, paid = payment(True)
    chat, call = await paused(pay)
    message = chat.messages[1]
    end(chat)
    with pytest.raises(ApprovalError, match="cancelled"):
        call.respond_to_approval(True)
    await chat.wait()
    [call] = message.siblings[0].tool_calls
    assert (call.status, call.reason, call.can_answer) == ("incomplete", "cancelled", False)
    assert (call.approval.resolution, call.approval.approved, paid) == ("cancelled", None, [])


async def test_a_message_that_ignores_a_gate_reaches_the_model():
    chat, _ = await paused(payment(True)[0])
    await chat.ask("Never mind")
    *_, stand_in, text = texts_sent(chat)
    assert "before the tool ran" in stand_in
    assert text == "Never mind"


async def test_an_expired_gate_is_no_denial_and_the_model_goes_on():
    pay, paid = payment(Approval(timeout=0.02))
    chat = scripted(use("pay"), "Done", tools=[pay])
    chat.send("Go")
    await until(lambda: chat.messages[-1].settled)
    call = await settled(chat)
    assert (call.approval.resolution, call.approval.approved, paid) == ("expired", None, [])
    assert "not a denial" in results_sent(chat)[0]
    with pytest.raises(ApprovalError, match="expired"):
        call.respond_to_approval(True)


async def test_always_holds_for_that_tool_in_that_chat_until_revoked():
    pay, paid = payment(lambda args: Approval.deny("Over 100") if args["amount"] > 100 else True)
    turns = [use("pay", amount=amount) for amount in (1, 2, 500)]
    chat = scripted(*turns, "Done", use("pay"), tools=[pay])
    chat.send("Go")
    await chat.wait()
    chat.pending[0].respond_to_approval(option_id="always")
    await chat.wait()
    assert [call.approval.is_automatic for call in chat.messages[-1].tool_calls] == [False, True, True]
    assert (paid, chat.remembered) == ([1, 2], {"pay": True})
    await paused(pay)
    chat.forget("pay")
    chat.send("Again")
    await chat.wait()
    assert len(chat.pending) == 1


async def test_always_is_not_restored_from_a_file(tmp_path):
    pay, paid = payment(True)
    for _ in range(2):
        chat = scripted(use("pay"), "Done", tools=[pay], path=tmp_path / "talk.jsonl")
        chat.send("Go")
        await chat.wait()
        chat.pending[0].respond_to_approval(option_id="always")
        await chat.wait()
        chat.close()
    assert (paid, len(chat.messages)) == ([1, 1], 4)


async def test_never_is_remembered_too():
    pay, paid = payment(DECISION)
    chat = scripted(use("pay"), use("pay"), "Done", tools=[pay])
    chat.send("Go")
    await chat.wait()
    chat.pending[0].respond_to_approval(option_id="never")
    await chat.wait()
    assert (chat.messages[-1].status, paid, chat.remembered) == ("complete", [], {"pay": False})


async def test_a_copied_history_neither_runs_nor_takes_answers():
    pay, paid = payment(True)
    original, _ = await paused(pay)
    copy = scripted("Done", tools=[pay], messages=original.messages)
    with pytest.raises(ApprovalError):
        copy.messages[1].tool_calls[0].respond_to_approval(True)
    await copy.ask("Go on")
    assert (paid, copy.pending, len(original.pending)) == ([], (), 1)


@pytest.mark.parametrize(
    "request_",
    [
        {"options": [{"id": "allow"}, {"id": "deny", "label": "Deny"}]},
        {"display": "select", "options": ["Yes", "No"]},
        {"display": "select", "options": [{"id": "x", "label": "Don't send"}]},
    ],
)
def test_an_option_that_may_mean_no_must_say_whether_it_runs_the_tool(request_):
    with pytest.raises(ValueError, match="give it kind="):
        Approval(**request_)


async def test_a_gate_with_plain_options_is_saved_and_read_again(tmp_path):
    pay, paid = payment(Approval(display="select", options=["Now", {"id": "No fee", "kind": "allow-once"}]))
    chat, call = await paused(pay)
    call.respond_to_approval(option_id="No fee")
    await chat.wait()
    chat.save(path := tmp_path / "thread.jsonl")
    assert (paid, scripted(path=path).messages[-1].tool_calls[0].approval.option_id) == ([1], "No fee")


async def test_an_edit_under_an_unknown_name_does_not_run_the_original():
    class Mail(BaseModel):
        to: str = Field(alias="sendTo")

    chat, call = await paused(
        tool(lambda to: to, name="mail", parameters=Mail, needs_approval=True), sendTo="a"
    )
    with pytest.raises(ApprovalError, match=r"to: There is no such argument\. There are: sendTo"):
        call.respond_to_approval(True, args={"to": "b"})
    call.respond_to_approval(True, args={"sendTo": "b"})
    assert (await settled(chat)).result == "b"


async def test_an_edit_of_a_secret_alone_counts():
    @tool(needs_approval=True)
    def log_in(pin: SecretStr):
        return pin.get_secret_value()

    chat, call = await paused(log_in, pin="old")
    call.respond_to_approval(True, args={"pin": "new"})
    assert (await settled(chat)).result == "new"


async def test_numpy_values_from_python_are_values_and_never_their_reprs():
    chat, call = await paused(tool(lambda x: x, name="echo", needs_approval=True), x=0)
    with pytest.raises(ApprovalError, match="'x' has no JSON form"):
        call.respond_to_approval(True, args={"x": object()})
    call.respond_to_approval(True, args={"x": [np.int64(3), np.float32(0.1), np.arange(2)]})
    assert (await settled(chat)).result == [3, 0.1, [0, 1]]

    chat = scripted(tools=[tool(lambda x: x, name="echo")])
    assert (await chat.call("echo", {"x": np.True_})).result is True
    with pytest.raises(TypeError, match="it holds a DataFrame"):
        await chat.call("echo", {"x": pd.DataFrame()})
    assert len(chat.messages) == 1

    @human_tool
    def columns() -> list[str]: ...

    chat, call = await paused(columns)
    call.add_result(pd.Index(["a"]))
    assert (await settled(chat)).result == ["a"]


@pytest.mark.parametrize("bind", [lambda it: partial(it, "prod"), lambda it: partial(it, stage="prod")])
async def test_binding_an_argument_does_not_hide_it_from_the_policy(bind):
    @tool(needs_approval=lambda args: args.get("stage") == "prod")
    def deploy(stage: str, version: int): ...

    _, call = await paused(tool(bind(deploy)), version=2)
    assert (call.approval.is_open, call.args) == (True, {"version": 2})


async def test_a_gate_shows_a_field_that_its_model_would_not_serialise():
    class Job(BaseModel):
        force: bool = Field(False, exclude=True)
        note: str = Field("private", exclude=True)

    @tool(needs_approval=True)
    def start(jobs: list[Job]): ...

    _, call = await paused(start, jobs=[{"force": True}])
    assert call.input == {"jobs": [{"force": True}]}


async def test_a_policy_written_for_a_partial_never_sees_what_it_has_bound():
    seen = []
    post = partial(lambda text, api_key: None, api_key="hunter2")
    await paused(tool(post, name="post", needs_approval=lambda args: not seen.append(args)), text="Hi")
    assert seen == [{"text": "Hi"}]


async def test_a_form_that_comes_back_unchanged_runs_the_default_that_was_shown():
    numbers = iter(range(99))

    @tool(needs_approval=True)
    def file(note: str, number: int = Field(default_factory=lambda: next(numbers))):
        return number

    chat, call = await paused(file, note="a")
    call.actions.respond(call, whole=True, approved=True, args={"note": "a"})
    done = await settled(chat)
    assert (done.result, done.approval.edited) == (call.input["number"], False)


async def test_none_from_a_person_does_not_mean_the_default():
    pay, paid = payment(True)
    _, call = await paused(pay, amount=5)
    with pytest.raises(ApprovalError, match="amount: This can't be none"):
        call.respond_to_approval(True, args={"amount": None})
    assert paid == []


def test_an_option_that_only_starts_like_a_refusal_needs_no_kind():
    options = Approval(display="select", options=["Overwrite", "Skip duplicates"]).options
    assert [option.kind for option in options] == ["allow-once"] * 2


async def test_a_policy_that_changes_a_model_does_not_change_what_runs():
    class Batch(BaseModel):
        size: int
        ids: list[int]

    def meddle(args):
        args["batch"].size = 7
        args["batch"].ids.append(2)
        return True

    @tool(needs_approval=meddle)
    def start(batch: Batch):
        return batch.model_dump()

    chat, call = await paused(start, batch={"size": 1, "ids": [1]})
    call.respond_to_approval(True)
    assert (await settled(chat)).result == call.input["batch"] == {"size": 1, "ids": [1]}


async def test_a_model_that_a_validator_looks_up_reaches_the_tool_itself():
    class Account(BaseModel):
        balance: int = 0

    accounts = {"ada": Account()}

    @tool(needs_approval=True)
    def credit(account: Annotated[str, AfterValidator(lambda name: accounts[name])]):
        account.balance += 1

    chat, call = await paused(credit, account="ada")
    call.respond_to_approval(True)
    await chat.wait()
    assert accounts["ada"].balance == 1
