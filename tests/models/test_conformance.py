"""What every wire format must do, through real LiteLLM."""

import asyncio
import itertools
import json

import pytest

from cellside.models import LiteLLMModel, ModelError, Progress, ReasoningDelta, Replay, TextDelta, TokenUsage
from tests.support.providers import SERVERS, Call, Failure, OllamaServer, Reply
from tests.support.providers.drive import IMAGE, PIXEL, Conversation

# In the product every stream runs on one long-lived loop.
pytestmark = pytest.mark.asyncio(loop_scope="session")

CALLS = [Call("weather", {"city": "Oslo"}), Call("weather", {"city": "Lima"}), Call("clock", "")]


async def test_text_streams_in_pieces(server, model):
    server.script("Grüße from the 企鹅 colony")
    step = await Conversation().step(model, "Hi")
    assert (step.text, step.finish) == ("Grüße from the 企鹅 colony", "stop")
    assert len(step.of(TextDelta)) > 3


async def test_equal_pieces_do_not_abort_the_reply(server, model):
    server.script("0.0," * 150)
    assert (await Conversation().step(model, "Hi")).text == "0.0," * 150


async def test_parallel_calls_and_their_results(server, model):
    server.script(Reply("Checking", CALLS), "Sunny")
    conversation = Conversation()
    step = await conversation.step(model, "Weather?", result="RESULT")
    assert [(name, json.loads(text or "{}")) for name, text in step.calls] == [
        ("weather", {"city": "Oslo"}),
        ("weather", {"city": "Lima"}),
        ("clock", {}),
    ]
    assert (await conversation.step(model)).text == "Sunny"
    assert json.dumps(server.requests[1]).count("RESULT") == 3


async def test_reasoning_is_shown_and_replayed_from_json(server, model):
    server.script(
        Reply(calls=CALLS, reasoning="First the sky"), Reply("Sunny", reasoning="Now say it"), "Bye"
    )
    conversation = Conversation()
    step = await conversation.step(model, "Weather?")
    assert "".join(event.text for event in step.of(ReasoningDelta)) == "First the sky"
    await conversation.step(model)
    conversation.replay = {
        index: json.loads(json.dumps(state)) for index, state in conversation.replay.items()
    }
    await conversation.step(model, "Thanks")
    expected = list(getattr(server, "signatures", ["First the sky", "Now say it"]))
    assert len(expected) == 2
    assert all(signature in json.dumps(server.requests[2]) for signature in expected)


async def test_replay_state_holds_no_key_or_address(server, model):
    server.script(Reply(calls=CALLS, reasoning="Hmm"))
    [replay] = (await Conversation().step(model, "Weather?")).of(Replay)
    assert server.options["api_key"] not in json.dumps(replay.state)
    assert "127.0.0.1" not in json.dumps(replay.state)


async def test_usage_and_cost(server, model):
    server.script("Hello")
    [usage] = (await Conversation().step(model, "Hi")).of(TokenUsage)
    assert (usage.input_tokens, usage.output_tokens) == (100, 20)
    if isinstance(server, OllamaServer):
        assert not usage.cost
    else:
        assert usage.cached_tokens == 40
        assert 0 < usage.cost < 0.01


async def test_running_out_of_tokens(server, model):
    server.script(Reply("Once upon", finish="length"))
    assert (await Conversation().step(model, "Hi")).finish == "length"


async def test_cancelling_the_task_drops_the_connection(server, model):
    server.script(Reply("Once upon a time", end="hold"))
    task = asyncio.create_task(Conversation().step(model, "Hi"))
    assert await asyncio.to_thread(server.holding.wait, 60)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await asyncio.to_thread(server.disconnected.wait, 10)


async def test_closing_the_generator_drops_the_connection(server, model):
    server.script(Reply("Once upon a time", end="hold"))
    events = model.stream(Conversation().request("Hi"))
    assert await anext(events) == TextDelta("Once")
    assert await asyncio.to_thread(server.holding.wait, 10)
    await events.aclose()
    assert await asyncio.to_thread(server.disconnected.wait, 10)


@pytest.mark.parametrize("end", ["cut", "eof"])
async def test_a_broken_stream_is_an_error_and_is_not_retried(server, model, end):
    server.script(Reply("Once upon", end=end), "A second try")
    seen = []
    with pytest.raises(ModelError, match="broke off") as raised:
        async for event in model.stream(Conversation().request("Hi")):
            seen.append(event.text)
    assert (raised.value.kind, "".join(seen), len(server.requests)) == ("stream", "Once upon", 1)


async def test_a_rate_limit_is_retried_as_the_provider_asks(server, model):
    server.script(Failure(429, retry_after=0), Failure(503, retry_after=0), "At last")
    step = await Conversation().step(model, "Hi")
    first, second = step.of(Progress)
    assert first.text.endswith("is rate limited. Retry 1 of 2 in 0 s")
    assert second.text.endswith("failed to answer. Retry 2 of 2 in 0 s")
    assert step.text == "At last"


async def test_retries_run_out(server, model):
    server.script(*[Failure(429, "Slow down", retry_after=0)] * 4)
    with pytest.raises(ModelError, match=r"rate limited.*Slow down") as raised:
        await Conversation().step(model, "Hi")
    assert (raised.value.kind, len(server.requests)) == ("rate-limit", 3)


async def test_a_long_retry_after_is_reported_at_once(server, model):
    server.script(Failure(429, retry_after=3600))
    with pytest.raises(ModelError, match="Try again in 3600 s"):
        await Conversation().step(model, "Hi")


async def test_an_untidy_history_is_accepted(server, model):
    def call(call_id, name, arguments):
        return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}

    calls = [
        call("a.b/" * 20, "weather", '{"city": "Os'),
        call("b", "no such.tool", ""),
        call("c", "clock", '{"x": NaN}'),
    ]
    messages = [
        {"role": "system", "content": "Be brief"},
        {"role": "user", "content": "Open caf\udce9.txt", "private": 1},
        {"role": "assistant", "content": " "},
        {"role": "user", "content": "Go on"},
        {"role": "assistant", "content": None, "tool_calls": calls},
        {"role": "tool", "tool_call_id": "b", "content": "", "is_error": True},
        {"role": "tool", "tool_call_id": "orphan", "content": "Nobody asked"},
    ]
    server.script("Fine")
    assert (await Conversation(tools=[], messages=messages).step(model, "Hello?")).text == "Fine"
    sent = json.dumps(server.requests[0])
    assert sent.count("interrupted") == 2
    assert not any(stray in sent for stray in ("Nobody asked", "dummy_tool", "NaN"))


async def test_images_reach_a_model_that_reads_them(server, model):
    server.script(Reply(calls=CALLS[:2]), "A dot")
    conversation = Conversation()
    await conversation.step(
        model, [{"type": "text", "text": "Look"}, IMAGE], result=[{"type": "text", "text": "A plot"}, IMAGE]
    )
    await conversation.step(model)
    assert await asyncio.to_thread(model.accepts, "image/png")
    assert json.dumps(server.requests[1]).count(PIXEL) == 3


async def test_a_users_own_call_on_another_loop_leaves_our_stream_alone(server, model, serve):
    other = serve(type(server), "Theirs", "Theirs")
    server.script(Reply("Ours", end="hold"))
    task = asyncio.create_task(Conversation().step(model, "Hi"))
    assert await asyncio.to_thread(server.holding.wait, 60)

    async def own_call():
        import litellm

        chunks = await litellm.acompletion(
            other.model, [{"role": "user", "content": "Hi"}], stream=True, **other.options
        )
        return "".join([chunk.choices[0].delta.content or "" async for chunk in chunks])

    for _ in range(2):
        assert await asyncio.to_thread(asyncio.run, own_call()) == "Theirs"
    server.release()
    assert (await task).text == "Ours"


@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(SERVERS, 2)))
async def test_switching_in_the_middle_of_a_turn_and_back(serve, first, second):
    one = serve(first, Reply("Checking", CALLS, "First thoughts"), "Back again")
    two = serve(second, Reply("", CALLS[:1], "Second thoughts"), Reply("Sunny", reasoning="More"))
    models = [LiteLLMModel(server.model, **server.options) for server in (one, two)]
    conversation = Conversation()
    await conversation.step(models[0], "Weather?")
    await conversation.step(models[1])
    await conversation.step(models[1])
    assert (await conversation.step(models[0], "Thanks")).text == "Back again"
    for private in ["First thoughts", *getattr(one, "signatures", ())]:
        assert private not in json.dumps(two.requests)
    assert "Second thoughts" not in json.dumps(one.requests)
    assert all(signature in json.dumps(one.requests[1]) for signature in getattr(one, "signatures", ()))
