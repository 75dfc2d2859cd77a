"""Anthropic's Messages format."""

import json
import re

from .base import FINISHING, ProviderServer, require, require_name, require_object_schema, unique, walk
from .script import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Failure

ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class AnthropicServer(ProviderServer):
    model = "anthropic/claude-sonnet-4-6"
    overflow = Failure(400, "prompt is too long: 210000 tokens > 200000 maximum")

    def __init__(self, *turns):
        self.signatures = {}
        """The reasoning that each signature was given for."""
        self._signed_calls = set()
        super().__init__(*turns)

    def error(self, failure):
        return {
            "type": "error",
            "error": {"type": ERRORS.get(failure.status, "api_error"), "message": failure.message},
        }

    def encode(self, event):
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"

    def check(self, body):
        require(
            sum("cache_control" in node for node in walk(body)) <= 4, "At most 4 blocks with cache_control"
        )
        for tool in body.get("tools", []):
            require_name(tool["name"])
            if "input_schema" in tool:
                require_object_schema(tool["input_schema"])
        waiting, seen, turn_start = set(), set(), None
        for message in body["messages"]:
            blocks = message["content"]
            blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
            require(blocks, "A message has no content")
            results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            require(sorted(results) == sorted(waiting), "Each tool_use needs one tool_result right after it")
            require(
                all(block["type"] == "tool_result" for block in blocks[: len(results)]), "Results come first"
            )
            waiting = {block["id"] for block in blocks if block["type"] == "tool_use"}
            for block in blocks:
                self._check_block(block, seen)
            if waiting & self._signed_calls:
                require(blocks[0]["type"] == "thinking", "The thinking block before a tool_use was removed")
            if message["role"] == "assistant":
                turn_start = turn_start or blocks[0]
            elif not results:
                turn_start = None
        require(not waiting, "Each tool_use needs one tool_result right after it")
        if turn_start and body.get("thinking", {}).get("type") == "enabled":
            require(turn_start["type"].endswith("thinking"), "With thinking on, a turn must start with it")

    def _check_block(self, block, seen):
        if block["type"] == "text":
            require(block["text"].strip(), "Text blocks must not be blank")
        elif block["type"] == "thinking":
            require(self.signatures.get(block.get("signature")) == block["thinking"], "Invalid signature")
        elif block["type"] in ("tool_use", "server_tool_use"):
            require(re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]), "Invalid tool_use id")
            require(block["id"] not in seen, "tool_use ids must be unique")
            require(isinstance(block["input"], dict), "tool_use input must be an object")
            seen.add(block["id"])
        elif block["type"] == "web_search_tool_result":
            require(block["tool_use_id"] in seen, "A search result must follow its server_tool_use")

    def events(self, reply, body):
        usage = {
            "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
            "cache_read_input_tokens": CACHED_TOKENS,
            "output_tokens": 1,
        }
        message = {"id": unique("msg_"), "type": "message", "role": "assistant", "model": body["model"]}
        yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
        yield from reply.raw or ()
        for index, (block, deltas) in enumerate(self._blocks(reply)):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        yield FINISHING
        reason = "max_tokens" if reply.finish == "length" else reply.finish
        delta = {"stop_reason": reason or ("tool_use" if reply.calls else "end_turn"), "stop_sequence": None}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": OUTPUT_TOKENS}}
        yield {"type": "message_stop"}

    def _blocks(self, reply):
        def deltas(kind, key, text):
            return [{"type": kind, key: piece} for piece in reply.pieces(text)]

        def arguments(text):
            return [
                {"type": "input_json_delta", "partial_json": piece} for piece in ["", *reply.pieces(text)]
            ]

        if reply.reasoning:
            signature = unique("anthropic+signature/")
            self.signatures[signature] = reply.reasoning
            signed = [
                *deltas("thinking_delta", "thinking", reply.reasoning),
                {"type": "signature_delta", "signature": signature},
            ]
            yield {"type": "thinking", "thinking": "", "signature": ""}, signed
        citations = []
        if search := reply.search:
            use = {"type": "server_tool_use", "id": unique("srvtoolu_"), "name": "web_search", "input": {}}
            yield use, arguments(json.dumps({"query": search.query}))
            page = {"url": search.url, "title": search.title}
            found = [{"type": "web_search_result", **page, "encrypted_content": "sealed-page"}]
            yield {"type": "web_search_tool_result", "tool_use_id": use["id"], "content": found}, []
            citation = {
                "type": "web_search_result_location",
                **page,
                "encrypted_index": "i",
                "cited_text": "…",
            }
            citations = [{"type": "citations_delta", "citation": citation}]
        if reply.text:
            yield {"type": "text", "text": ""}, citations + deltas("text_delta", "text", reply.text)
        for call in reply.calls:
            use = {"type": "tool_use", "id": call.id or unique("toolu_"), "name": call.name, "input": {}}
            if reply.reasoning:
                self._signed_calls.add(use["id"])
            yield use, arguments(call.args_text)
