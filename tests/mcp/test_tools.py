"""Calling real servers: transports, results, gates, progress, questions and changes."""

import json

import pytest

from cellside import Approval, ModelError, Toolkit, agent_tool, mcp_server, ui
from cellside.mcp.content import tool_result
from cellside.models import ScriptedModel
from tests.mcp.launch import EVERYTHING, TOOLBOX, free_port, listening
from tests.support.chats import offered, results_sent, scripted, settled, shown, until, use


async def history(toolbox):
    return (await scripted(tools=[toolbox()]).call("history")).result


async def waiting(server, name, /, **args):
    chat = scripted(use(name, **args), "Done", tools=[server])
    chat.send("Go")
    await chat.wait()
    [call] = chat.pending
    return chat, call


async def test_a_model_calls_a_tool_over_stdio(everything):
    chat = scripted(use("get-sum", a=2, b=3), "Five", tools=[server := everything()])
    [call] = (await chat.ask("Add")).tool_calls
    assert results_sent(chat) == [call.result] == ["The sum of 2 and 3 is 5."]
    assert (call.kind, call.mcp["server"], server.status().state) == ("mcp", "server-everything", "ready")
    assert server.status().detail == ""


@pytest.mark.parametrize("kind", ["streamableHttp", "sse"])
async def test_a_server_at_a_url_is_used_again_after_it_restarts(kind):
    with listening(kind, port := free_port()) as url:
        chat = scripted(tools=[server := mcp_server(url, needs_approval=False)])
        assert (await chat.call("echo", {"message": "one"})).result == "Echo: one"
    if kind == "sse":
        await until(lambda: server.status().state == "failed")
    else:
        assert f"'127.0.0.1:{port}'" in (await chat.call("echo", {"message": "none"})).result
        assert "can't be reached" in server.status().detail
    with listening(kind, port):
        assert (await chat.call("echo", {"message": "two"})).result == "Echo: two"


async def test_headers_are_sent_but_not_shown_and_large_results_cross_http():
    with listening("toolbox", free_port()) as url:
        chat = scripted(tools=[mcp_server(url, headers={"X-Key": "k-12345678\n"}, needs_approval=False)])
        assert (await chat.call("header", {"name": "x-key"})).result == "10 characters: [hidden]"
        assert len((await chat.call("large", {"size": 3_000_000})).result) == 3_000_000
        with pytest.raises(ConnectionError, match=r"could not connect: it answered HTTP 404\. Check the URL"):
            await mcp_server(url + "x").connect()


async def test_ten_megabytes_are_cut_for_the_model_and_kept_for_python(toolbox):
    chat = scripted(use("large", size=10_000_000), "Long", "Still here", tools=[toolbox()])
    [call] = (await chat.ask("Go")).tool_calls
    assert len(call.result) == 10_000_000
    assert results_sent(chat)[0].endswith("[Cut: these are the first 32,000 of 10,000,000 characters.]")
    assert len(json.dumps(chat.widget.describe())) < 100_000
    assert (await chat.ask("And now?")).text == "Still here"


@pytest.mark.parametrize("count", [4, 5])
def test_the_model_is_told_of_images_that_it_lacks(count):
    result = tool_result({"content": [{"type": "image", "mimeType": "image/png", "data": "AAAA"}] * count})
    text, *images = result.model_content
    assert (len(images), "first 4 of 5" in text["text"]) == (4, count == 5)


async def test_images_are_drawn_in_order_and_given_to_the_model(everything):
    call = await scripted(tools=[everything()]).call("get-tiny-image")
    [column] = call.card.nodes
    assert [node["$type"] for node in column["children"]] == ["Text", "Image", "Text"]
    assert call.model_content[1]["image_url"]["url"] == column["children"][1]["src"]


async def test_structured_content_is_the_result_and_a_renderer_gets_it(everything):
    def draw(call):
        return ui.Fact("Wet", call.result["humidity"]) if call.done else None

    server = everything(render={"get-structured-content": draw})
    call = await scripted(tools=[server]).call("get-structured-content", {"location": "Chicago"})
    assert call.result == json.loads(call.model_content)
    assert call.card.nodes == [{"$type": "Fact", "label": "Wet", "value": str(call.result["humidity"])}]


async def test_resources_in_a_result_are_read_as_text(everything):
    chat = scripted(tools=[everything()])
    assert "Resource demo://" in (await chat.call("get-resource-links", {"count": 1})).model_content
    assert "plaintext resource" in (await chat.call("get-resource-reference")).model_content


async def test_bad_arguments_never_reach_the_server(toolbox):
    call = await scripted(tools=[toolbox()]).call("erase", {"what": 3})
    assert call.is_error and "Invalid arguments" in call.result
    assert await history(toolbox) == []


async def test_every_tool_asks_by_default_even_one_that_says_it_only_reads(toolbox):
    chat, call = await waiting(mcp_server(TOOLBOX), "history")
    assert call.mcp["hints"] == ["read-only"]
    chat, call = await waiting(mcp_server(TOOLBOX), "erase", what="it")
    assert (call.mcp["hints"], await history(toolbox)) == (["destructive"], [])
    call.respond_to_approval(True)
    assert (await settled(chat)).result == "Erased it"
    assert await history(toolbox) == ["erase it"]


async def test_hints_are_trusted_on_request_and_a_named_gate_beats_them(toolbox):
    gates = lambda server: {t.name: t.needs_approval for t in server.tools()}  # noqa: E731
    trusting = gates(await toolbox(needs_approval=True, trust_hints=True).connect())
    assert [name for name, gate in trusting.items() if not gate] == ["history"]
    sure = Approval(prompt="Sure?")
    named = gates(toolbox(needs_approval={"history": sure, "large": False}, trust_hints=True))
    assert (named["history"], named["large"], named["erase"]) == (sure, False, True)


async def test_a_policy_sees_the_arguments(toolbox):
    server = toolbox(needs_approval=lambda args: args["what"] == "all" and Approval.deny("Too much"))
    assert "Too much" in (await scripted(tools=[server]).call("erase", {"what": "all"})).result
    assert await history(toolbox) == []


async def test_always_outlasts_a_restart(unruly):
    chat, call = await waiting(server := unruly(needs_approval=True), "pid")
    call.respond_to_approval(option_id="always")
    first = await settled(chat)
    server.restart()
    again = await chat.call("pid")
    assert again.approval.is_automatic and again.result != first.result


async def test_prefix_and_filters(everything):
    server = everything(prefix="e_", include=["echo", "get-sum", "ecoh"], exclude="get-sum")
    chat = scripted(use("e_echo", message="hi"), "Done", tools=[server])
    await chat.ask("Go")
    assert (offered(chat), results_sent(chat)) == (["e_echo"], ["Echo: hi"])
    assert server.status().detail == "It has no tool 'ecoh', which include names. Did you mean 'echo'?"


async def test_a_collision_suggests_a_prefix(unruly):
    def echo() -> str:
        return "mine"

    with pytest.raises(ModelError, match=r"named 'echo'.*prefix="):
        await scripted("Hi", tools=[echo, unruly()]).ask("Go")
    assert (await scripted(tools=[echo, Toolkit(unruly("x")).prefixed("u_")]).call("u_echo")).done


async def test_a_sub_agent_uses_a_server(everything):
    model = ScriptedModel([use("echo", message="in"), "Echoed"])
    helper = agent_tool("helper", "Helps", model=model, tools=[everything()])
    call = await scripted(tools=[helper]).call("helper", {"task": "Echo"})
    assert call.messages[-1].tool_calls[0].result == "Echo: in"


async def test_progress_shows_and_stop_cancels_the_call_in_the_server(toolbox):
    chat = scripted(use("slow"), tools=[toolbox()])
    chat.send("Go")
    progress = await until(lambda: shown(chat).tool_calls and shown(chat).tool_calls[0].progress)
    assert (progress.done, progress.total, progress.text) == (1, 4, "Started")
    chat.stop()
    assert (await settled(chat)).reason == "cancelled"
    while not (ran := await history(toolbox)):
        pass
    assert ran == ["slow ended"]


async def test_a_time_out_ends_the_call(everything):
    chat = scripted(tools=[everything(timeout=0.05)])
    call = await chat.call("trigger-long-running-operation", {"duration": 30, "steps": 1})
    assert call.is_error and "took over 0.05 s" in call.result


async def test_parallel_questions_each_reach_their_own_card(toolbox):
    chat = scripted([use("seat", table=1), use("seat", table=2)], "Done", tools=[toolbox()])
    chat.send("Go")
    await chat.wait()
    for call, name in zip(chat.pending, ["Ada", "Bo"], strict=True):
        assert call.interrupt.payload == f"toolbox asks: Who sits at table {call.args['table']}?"
        with pytest.raises(ValueError, match="'name' is a required property"):
            call.resume({})
        call.resume({"name": name})
    await chat.wait()
    assert results_sent(chat) == ["Ada sits at 1", "Bo sits at 2"]


@pytest.mark.parametrize(("answer", "heard"), [({"name": "Ada"}, "Name: Ada"), (None, "declined")])
async def test_a_question_in_the_older_protocol_is_answered_or_declined(everything, answer, heard):
    chat, call = await waiting(everything(), "trigger-elicitation-request")
    assert call.interrupt.form["required"] == ["name"]
    call.resume(answer)
    assert heard in (await settled(chat)).result


async def test_a_server_that_asks_the_older_way_gets_advice_that_works(toolbox):
    assert "protocol='legacy'" in (await scripted(tools=[toolbox()]).call("seat_the_older_way")).result
    chat, call = await waiting(toolbox(protocol="legacy"), "seat_the_older_way")
    call.resume({"name": "Ada"})
    assert (await settled(chat)).result == "accept"


async def test_a_new_tool_is_heard_of_in_the_newer_protocol(toolbox):
    chat = scripted(tools=[toolbox()])
    await chat.call("grow")
    await until(lambda: "sprout" in chat.tools)
    assert (await chat.call("sprout")).result == "New"


async def test_a_new_tool_is_heard_of_in_the_older_protocol(unruly):
    chat = scripted(tools=[unruly()])
    await chat.call("echo", {"text": "sprout"})
    await until(lambda: "sprout" in chat.tools)


async def test_a_server_that_repeats_its_environment_gives_no_secret_away(tmp_path):
    env = {"API_TOKEN": 'abc"def', "OTHER": "Zk3-99x-plain", "MODE": "production", "DEBUG": 1}
    server = mcp_server(EVERYTHING, env=env, needs_approval=False)
    chat = scripted(use("get-env"), "Done", tools=[server])
    [call] = (await chat.ask("Go")).tool_calls
    seen = json.loads(call.result)
    assert [seen[name] for name in env] == ["[hidden]", "[hidden]", "production", "1"]
    chat.save(tmp_path / "thread.jsonl")
    assert "Zk3" not in (tmp_path / "thread.jsonl").read_text() + repr([chat.widget.describe(), vars(server)])
