"""Driving a model one step at a time, as the engine does, with no chat around it."""

from dataclasses import dataclass, field

from cellside.models import Finish, Replay, Request, TextDelta, ToolCallDelta

from .base import unique

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
IMAGE = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}}


def function(name, parameters=None, **more):
    parameters = parameters or {"type": "object", "properties": {"city": {"type": "string"}}}
    return {
        "type": "function",
        "function": {"name": name, "description": name, "parameters": parameters},
        **more,
    }


@dataclass
class Step:
    events: list

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def text(self):
        return "".join(event.text for event in self.of(TextDelta))

    @property
    def calls(self):
        """The name and the arguments' text of each call."""
        calls = {}
        for event in self.of(ToolCallDelta):
            name, text = calls.get(event.index, (event.name, ""))
            calls[event.index] = name, text + event.args_text
        return list(calls.values())

    @property
    def finish(self):
        return self.of(Finish)[-1].reason


@dataclass
class Conversation:
    tools: list = field(default_factory=lambda: [function("clock"), function("weather")])
    messages: list = field(default_factory=list)
    replay: dict = field(default_factory=dict)

    def request(self, content=None):
        if content is not None:
            self.messages.append({"role": "user", "content": content})
        return Request(list(self.messages), list(self.tools), dict(self.replay))

    async def step(self, model, content=None, result="sunny"):
        """Ask the model, then record its message, and `result` for each of its calls."""
        step = Step([event async for event in model.stream(self.request(content))])
        for replay in step.of(Replay):
            self.replay[len(self.messages)] = replay.state
        calls = [
            {"id": unique("own_"), "type": "function", "function": {"name": name, "arguments": text}}
            for name, text in step.calls
        ]
        self.messages.append(
            {"role": "assistant", "content": step.text or None, **({"tool_calls": calls} if calls else {})}
        )
        self.messages += [{"role": "tool", "tool_call_id": call["id"], "content": result} for call in calls]
        return step
