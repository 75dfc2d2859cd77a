"""OpenAI's Responses format."""

import json

from .base import FINISHING, ProviderServer, require, require_name, unique, walk
from .openai_chat import check_function, error_body
from .script import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Failure


class OpenAIResponsesServer(ProviderServer):
    model = "openai/responses/gpt-5.4"
    base_path = "/v1"
    overflow = Failure(400, "Your input exceeds the context window of this model.")

    def __init__(self, *turns):
        self.signatures = {}
        """The encrypted content of each reasoning item, by its id."""
        self._signed_calls = {}
        super().__init__(*turns)

    def error(self, failure):
        return error_body(failure)

    def encode(self, event):
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"

    def check(self, body):
        require(not any("cache_control" in node for node in walk(body["input"])), "Unknown: cache_control")
        for tool in body.get("tools") or []:
            if tool["type"] == "function":
                check_function(tool)
                require(tool.get("strict") is not None, "Without strict, optional parameters become required")
        waiting, reasoning = set(), set()
        for item, following in zip(body["input"], [*body["input"][1:], {"role": "user"}], strict=True):
            kind = item.get("type")
            if kind == "reasoning":
                # This server stores nothing, like an account with no data retention.
                sealed = self.signatures.get(item.get("id"))
                require(sealed and sealed == item.get("encrypted_content"), "Unknown reasoning item")
                require(following.get("role") != "user", "A reasoning item lacks its following item")
                reasoning.add(item["id"])
            elif kind == "function_call":
                require(len(item["call_id"]) <= 64, "call_id is too long")
                require_name(item["name"])
                needed = self._signed_calls.get(item["call_id"])
                require(not needed or needed in reasoning, "A function call lacks its reasoning item")
                waiting.add(item["call_id"])
            elif kind == "function_call_output":
                require(item["call_id"] in waiting, "No tool call found for function call output")
                waiting.remove(item["call_id"])
        require(not waiting, f"No tool output found for function calls {sorted(waiting)}")

    def events(self, reply, body):
        response = {"id": unique("resp_"), "object": "response", "created_at": 1, "model": body["model"]}
        yield {"type": "response.created", "response": {**response, "status": "in_progress", "output": []}}
        yield from reply.raw or ()
        output = []
        for index, (item, empty, kind, text) in enumerate(self._items(reply, body)):
            yield {"type": "response.output_item.added", "output_index": index, "item": {**item, **empty}}
            place = {"item_id": item["id"], "output_index": index, "content_index": 0, "summary_index": 0}
            yield from (
                {"type": f"response.{kind}.delta", **place, "delta": piece} for piece in reply.pieces(text)
            )
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
            output.append(item)
        yield FINISHING
        usage = {
            "input_tokens": INPUT_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
        status = "incomplete" if reply.finish else "completed"
        if reply.finish:
            response["incomplete_details"] = {
                "reason": "max_output_tokens" if reply.finish == "length" else reply.finish
            }
        yield {
            "type": f"response.{status}",
            "response": {**response, "status": status, "output": output, "usage": usage},
        }

    def _items(self, reply, body):
        """Each finished item, what it lacks when it opens, and the kind and text of its deltas."""
        reasoning_id = unique("rs_") if reply.reasoning else None
        if reasoning_id:
            item = {
                "type": "reasoning",
                "id": reasoning_id,
                "summary": [{"type": "summary_text", "text": reply.reasoning}],
            }
            if "reasoning.encrypted_content" in (body.get("include") or []):
                item["encrypted_content"] = self.signatures[reasoning_id] = unique("responses+signature/")
            yield item, {"summary": []}, "reasoning_summary_text", reply.reasoning
        annotations = []
        if search := reply.search:
            action = {"type": "search", "query": search.query}
            item = {"type": "web_search_call", "id": unique("ws_"), "status": "completed", "action": action}
            yield item, {"status": "in_progress"}, "", ""
            span = {"start_index": 0, "end_index": len(reply.text)}
            annotations = [{"type": "url_citation", "url": search.url, "title": search.title, **span}]
        if reply.text:
            content = [{"type": "output_text", "text": reply.text, "annotations": annotations}]
            item = {
                "type": "message",
                "id": unique("msg_"),
                "role": "assistant",
                "status": "completed",
                "content": content,
            }
            yield item, {"content": []}, "output_text", reply.text
        for call in reply.calls:
            item = {
                "type": "function_call",
                "id": unique("fc_"),
                "call_id": call.id or unique("call_Rx"),
                "name": call.name,
            }
            self._signed_calls[item["call_id"]] = reasoning_id
            yield (
                {**item, "arguments": call.args_text},
                {"arguments": ""},
                "function_call_arguments",
                call.args_text,
            )
