"""Ollama's native chat format."""

import json

from .base import FINISHING, ProviderServer, require
from .script import INPUT_TOKENS, OUTPUT_TOKENS, Failure


class OllamaServer(ProviderServer):
    model = "ollama_chat/qwen3-vl"
    content_type = "application/x-ndjson"
    overflow = Failure(400, "the input length exceeds the context length")

    def __init__(self, *turns):
        self.installed = {"qwen3-vl": ["completion", "tools", "thinking", "vision"]}
        """The capabilities of each model that the server lists."""
        super().__init__(*turns)

    def error(self, failure):
        return {"error": failure.message}

    def encode(self, event):
        return json.dumps(event) + "\n"

    def lookup(self, path, body):
        if path == "/api/tags":
            return {"models": [{"name": name, "model": name} for name in self.installed]}
        if path == "/api/show":
            capabilities = self.installed.get(body.get("model") or body.get("name"), [])
            return {"capabilities": capabilities, "template": "{{ .Tools }}", "model_info": {}}
        return None

    def check(self, body):
        # Ollama checks types, but not that calls and results pair up.
        for message in body["messages"]:
            require(isinstance(message.get("content", ""), str), "content must be a string")
            if message.get("images"):
                require("vision" in self.installed.get(body["model"], []), "This model does not read images")
            for call in message.get("tool_calls") or []:
                require(isinstance(call["function"]["arguments"], dict), "arguments must be an object")

    def events(self, reply, body):
        def chunk(**message):
            message = {"role": "assistant", "content": "", **message}
            return {
                "model": body["model"],
                "created_at": "2026-01-01T00:00:00Z",
                "message": message,
                "done": False,
            }

        yield from reply.raw or ()
        yield from (chunk(thinking=piece) for piece in reply.pieces(reply.reasoning))
        yield from (chunk(content=piece) for piece in reply.pieces(reply.text))
        for call in reply.calls:
            yield chunk(
                tool_calls=[
                    {"function": {"name": call.name, "arguments": json.loads(call.args_text or "{}")}}
                ]
            )
        yield FINISHING
        counts = {"prompt_eval_count": INPUT_TOKENS, "eval_count": OUTPUT_TOKENS}
        yield {**chunk(), "done": True, "done_reason": reply.finish or "stop", **counts}
