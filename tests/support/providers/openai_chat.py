"""OpenAI's Chat Completions format, which most other hosts copy."""

import json

from .base import (
    FINISHING,
    ProviderServer,
    require,
    require_keys,
    require_name,
    require_object_schema,
    unique,
    walk,
)
from .script import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Failure

MESSAGE_KEYS = ["role", "content", "name", "tool_calls", "tool_call_id", "reasoning_content"]


def check_function(function):
    require_name(function["name"])
    require_object_schema(function["parameters"])
    for node in walk(function["parameters"]):
        require(node.get("type") != "array" or "items" in node, "array schema missing items")


def error_body(failure):
    codes = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}
    kind = "server_error" if failure.status >= 500 else "invalid_request_error"
    return {
        "error": {"message": failure.message, "type": kind, "param": None, "code": codes.get(failure.status)}
    }


class OpenAIChatServer(ProviderServer):
    model = "openai/gpt-4o"
    base_path = "/v1"
    overflow = Failure(400, "This model's maximum context length is 128000 tokens. You sent 130000.")

    def error(self, failure):
        return error_body(failure)

    def check(self, body):
        require(body.get("tools") != [], "'tools' is an empty array")
        for option in ("tool_choice", "parallel_tool_calls"):
            require(option not in body or "tools" in body, f"'{option}' is only allowed with 'tools'")
        require(not any("cache_control" in node for node in walk(body["messages"])), "Unknown: cache_control")
        for tool in body.get("tools", []):
            check_function(tool["function"])
        waiting = set()
        for message in body["messages"]:
            require_keys(message, MESSAGE_KEYS, "a message")
            if message["role"] == "tool":
                require(message["tool_call_id"] in waiting, "A tool message must answer a preceding call")
                require("image_url" not in map(_kind, message["content"]), "Only user messages hold images")
                waiting.remove(message["tool_call_id"])
                continue
            require(not waiting, f"These calls have no result: {sorted(waiting)}")
            require(message.get("content") or message.get("tool_calls"), "A message has no content")
            for call in message.get("tool_calls") or []:
                require_keys(call, ["id", "type", "function"], "a call")
                require(0 < len(call["id"]) <= 40, "A call id must have 1 to 40 characters")
                require(call["id"] not in waiting, "Duplicate call id")
                require_name(call["function"]["name"])
                require(_is_object(call["function"]["arguments"]), "Arguments must be a JSON object")
                waiting.add(call["id"])
        require(not waiting, f"These calls have no result: {sorted(waiting)}")

    def events(self, reply, body):
        head = {
            "id": unique("chatcmpl-"),
            "object": "chat.completion.chunk",
            "created": 1,
            "model": body["model"],
        }

        def chunk(delta, finish=None):
            return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

        yield chunk({"role": "assistant", "content": ""})
        yield from map(chunk, reply.raw or ())
        yield from (chunk({"reasoning_content": piece}) for piece in reply.pieces(reply.reasoning))
        yield from (chunk({"content": piece}) for piece in reply.pieces(reply.text))
        for position, call in enumerate(reply.calls):
            index = position if call.index is None else call.index
            function = {"name": call.name, "arguments": ""}
            opening = {
                "index": index,
                "id": call.id or unique("call_"),
                "type": "function",
                "function": function,
            }
            yield chunk({"tool_calls": [opening]})
            for piece in reply.pieces(call.args_text):
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        yield FINISHING
        yield chunk({}, reply.finish or ("tool_calls" if reply.calls else "stop"))
        if body.get("stream_options", {}).get("include_usage"):
            usage = {
                "prompt_tokens": INPUT_TOKENS,
                "completion_tokens": OUTPUT_TOKENS,
                "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
                "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
            }
            yield {**head, "choices": [], "usage": usage}
        yield "[DONE]"


def _kind(part):
    return part.get("type") if isinstance(part, dict) else None


def _is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False
