"""Google's generateContent format."""

import base64
import json

from .base import FINISHING, ProviderServer, require, require_keys, require_name, unique
from .script import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Failure

STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
# What Google tells clients to send with a call that another model made.
FOREIGN_SIGNATURE = base64.b64encode(b"skip_thought_signature_validator").decode()
SCHEMA_KEYS = [
    *("type", "format", "title", "description", "nullable", "enum", "default", "example", "anyOf"),
    *("properties", "required", "propertyOrdering", "minProperties", "maxProperties"),
    *("items", "minItems", "maxItems", "minLength", "maxLength", "pattern", "minimum", "maximum"),
]


class GeminiServer(ProviderServer):
    model = "gemini/gemini-3.5-flash"
    base_path = "/v1beta"
    overflow = Failure(
        400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."
    )

    def __init__(self, *turns):
        self.signatures = {}
        """The reasoning that each signature was given for."""
        super().__init__(*turns)

    def error(self, failure):
        status = STATUSES.get(failure.status, "UNAVAILABLE")
        return {"error": {"code": failure.status, "message": failure.message, "status": status}}

    def check(self, body):
        require(
            "contents" in body and "ttl" not in body and "model" not in body, "Not a generateContent request"
        )
        for tool in body.get("tools", []):
            for function in tool.get("function_declarations", []):
                require_name(function["name"])
                _check_schema(function.get("parameters", {"type": "object"}))
        waiting = []
        for content in body["contents"]:
            parts = content["parts"]
            require(parts, "contents.parts must not be empty")
            results = [result["name"] for result in _all(parts, "function_response", "functionResponse")]
            require(sorted(results) == sorted(waiting), "Function responses must match the calls before them")
            waiting = [call["name"] for call in _all(parts, "function_call", "functionCall")]
            for signature in _all(parts, "thoughtSignature"):
                require(
                    signature in self.signatures or signature == FOREIGN_SIGNATURE,
                    "Corrupted thought signature",
                )
            if waiting:
                first = next(part for part in parts if _all([part], "function_call", "functionCall"))
                require("thoughtSignature" in first, "Function call is missing a thought_signature")
        require(not waiting, "Function responses must match the calls before them")

    def events(self, reply, body):
        def chunk(parts, **more):
            return {"candidates": [{"content": {"role": "model", "parts": parts}, "index": 0, **more}]}

        signed = {}
        if reply.reasoning:
            signed["thoughtSignature"] = base64.b64encode(unique("gemini signature ").encode()).decode()
            self.signatures[signed["thoughtSignature"]] = reply.reasoning
        yield from reply.raw or ()
        yield from (chunk([{"text": piece, "thought": True}]) for piece in reply.pieces(reply.reasoning))
        yield from (chunk([{"text": piece}]) for piece in reply.pieces(reply.text))
        for call in reply.calls:
            yield chunk(
                [{"functionCall": {"name": call.name, "args": json.loads(call.args_text or "{}")}, **signed}]
            )
            signed = {}
        yield FINISHING
        more = {"finishReason": "MAX_TOKENS" if reply.finish == "length" else reply.finish or "STOP"}
        if search := reply.search:
            segment = {"startIndex": 0, "endIndex": len(reply.text), "text": reply.text}
            more["groundingMetadata"] = {
                "webSearchQueries": [search.query],
                "groundingChunks": [{"web": {"uri": search.url, "title": search.title}}],
                "groundingSupports": [{"segment": segment, "groundingChunkIndices": [0]}],
            }
        usage = {
            "promptTokenCount": INPUT_TOKENS,
            "cachedContentTokenCount": CACHED_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        yield {**chunk([{"text": "", **signed}], **more), "usageMetadata": usage}


def _all(parts, *keys):
    return [part[key] for part in parts for key in keys if key in part]


def _check_schema(schema):
    require_keys(schema, SCHEMA_KEYS, "a schema")
    require("type" in schema or "anyOf" in schema, "A schema needs a type")
    require(schema.get("type") != "array" or "items" in schema, "An array needs items")
    require(all(isinstance(value, str) for value in schema.get("enum", [])), "enum holds only strings")
    require(
        set(schema.get("required", [])) <= set(schema.get("properties", {})),
        "A required property is undefined",
    )
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    for child in children + ([schema["items"]] if "items" in schema else []):
        _check_schema(child)
