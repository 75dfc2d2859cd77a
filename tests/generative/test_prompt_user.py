from datetime import date

import pytest

from cellside import prompt_user, ui
from tests.generative.cards import drawn, last_call, node, run, use

DAY = node("DatePicker", label="Day", name="day", required=True)


@pytest.mark.parametrize("layout", [node("Form", DAY), node("Card", DAY), DAY])
async def test_the_result_is_what_was_submitted(layout):
    chat = await run(prompt_user(), layout)
    assert [call.name for call in chat.pending] == ["prompt_user"]
    with pytest.raises(ui.FieldError, match="required"):
        await use(chat, "Form", {"day": ""})
    await use(chat, "Form", {"day": "2030-01-02"})
    await chat.wait()
    assert last_call(chat).result == {"day": date(2030, 1, 2)}
    assert chat.model.requests[-1].messages[-1]["content"] == '{"day":"2030-01-02"}'
    await drawn(chat, "DatePicker", value="2030-01-02", disabled=True)


@pytest.mark.parametrize(
    ("layout", "payload", "result"),
    [
        (node("Row", node("Button", label="No"), node("Button", label="Go", value=0)), None, 0),
        (node("Form", DAY, node("Button", label="Go")), {"day": "2030-01-02"}, {"day": date(2030, 1, 2)}),
        (
            node(
                "Form",
                node("Checkbox", label="ok"),
                node("Button", label="Later"),
                node("Button", label="Go"),
            ),
            {"ok": True},
            {"button": "Go", "ok": True},
        ),
    ],
)
async def test_buttons_answer(layout, payload, result):
    chat = await run(prompt_user(), layout)
    await use(chat, "Button", payload, label="Go")
    await chat.wait()
    assert last_call(chat).result == result


async def test_an_action_can_refuse_the_answer_and_never_runs_after_it():
    seen = []

    def check(values):
        seen.append(values["day"].year)
        if values["day"].year < 2030:
            raise ui.FieldError({"day": "Too soon."})

    chat = await run(prompt_user(actions=[check]), node("Form", DAY, action="check"))
    ref, canvas = (await drawn(chat, "Form", **{"$action": ...}))["$action"], last_call(chat).actions.canvas
    with pytest.raises(ui.FieldError, match="Too soon"):
        await canvas.invoke(ref, {"day": "2020-01-02"})
    await canvas.invoke(ref, {"day": "2030-01-02"})
    with pytest.raises(ValueError, match=r"already been answered|no longer"):
        await canvas.invoke(ref, {"day": "2031-01-02"})
    assert seen == [2020, 2030]


async def test_the_person_can_decline():
    chat = await run(prompt_user(), node("Form", DAY))
    await use(chat, "Button", label="Decline")
    await chat.wait()
    assert "declined" in chat.model.requests[-1].messages[-1]["content"]


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        (node("Text", text="Well?"), "could not answer"),
        (node("Form", DAY, DAY), "children[1] (DatePicker): another control of this Form is named 'day'"),
        (node("Card", node("Select", label="x")), "- children[0] (Select): options: Field required"),
    ],
)
async def test_a_faulty_question_goes_back_to_the_model(layout, message):
    chat = await run(prompt_user(), layout)
    assert not chat.pending and last_call(chat).is_error
    assert message in last_call(chat).model_content


async def test_a_fault_in_the_data_comes_with_the_answer():
    layout = node("Col", node("Table", data="rows", columns=["b"]), node("Button", label="Go"))
    chat = await run(prompt_user(data={"rows": [{"a": 1}]}), layout)
    await use(chat, "Button", label="Go")
    await chat.wait()
    told = last_call(chat).model_content
    assert told.startswith('"Go"') and "no column 'b'" in told
