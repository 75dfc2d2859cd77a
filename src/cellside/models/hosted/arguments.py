"""The keyword arguments of one `litellm.acompletion` call."""

from collections.abc import Callable
from typing import Any

from ..protocol import Request
from . import gateway
from .history import Message, own_state, prepare_messages
from .options import Options
from .route import Route
from .schemas import prepare_tool

MAX_CACHE_MARKS = 4


def build_arguments(
    request: Request, route: Route, options: Options, reads: Callable[[str], bool]
) -> Options:
    messages = prepare_messages(request, route, reads)
    tools = [prepare_tool(tool, route) for tool in request.tools]
    arguments = Options(
        options,
        model=f"{route.provider}/{route.model}",
        messages=messages,
        stream=True,
        stream_options={"include_usage": True, **(options.get("stream_options") or {})},
        max_retries=0,  # We retry, so that the person sees it and can stop it.
    )
    arguments.pop("num_retries", None)
    if route.provider == "ollama_chat":
        arguments["api_base"] = route.api_base
        arguments.pop("custom_llm_provider", None)
    if tools:
        arguments["tools"] = tools
    else:
        arguments.pop("tool_choice", None)
        arguments.pop("parallel_tool_calls", None)
    if route.responses and not options.get("store"):
        # Keep nothing at the provider: the reasoning comes back to us sealed, and we replay it.
        arguments["store"] = False
        if gateway.catalogue_entry(route.provider, route.model).get("supports_reasoning"):
            arguments.setdefault("include", ["reasoning.encrypted_content"])
    if route.is_claude:
        _adapt_to_claude(arguments, request, route)
    return arguments


def _adapt_to_claude(arguments: Options, request: Request, route: Route) -> None:
    messages: list[Message] = arguments["messages"]
    # The last message caches the conversation. The system prompt's mark keeps it and the tools after an edit.
    points: list[dict[str, Any]] = [{"location": "message", "index": -1}]
    if len(messages) > 1 and messages[0]["role"] == "system":
        points.append({"location": "message", "index": 0})
    room = MAX_CACHE_MARKS - sum("cache_control" in tool for tool in request.tools)
    arguments.setdefault("cache_control_injection_points", points[: max(room, 0)])

    called = {call["function"]["name"] for message in messages for call in message.get("tool_calls", ())}
    if called and not request.tools:
        # Calls in the history need tools to be declared, or LiteLLM offers the model a dummy one.
        schema = {"type": "object", "properties": {}}
        arguments["tools"] = [
            {
                "type": "function",
                "function": {"name": name, "description": "No longer available.", "parameters": schema},
            }
            for name in sorted(called)
        ]
        if route.provider != "bedrock":  # It has no such choice.
            arguments["tool_choice"] = "none"

    if _continues_foreign_turn(request, route):
        # With thinking on, a turn must open with Claude's own signed thoughts.
        arguments.pop("thinking", None)
        arguments.pop("reasoning_effort", None)


def _continues_foreign_turn(request: Request, route: Route) -> bool:
    opening = None
    for index in reversed(range(len(request.messages))):
        role = request.messages[index]["role"]
        if role == "user":
            break
        if role == "assistant":
            opening = index
    return opening is not None and not own_state(request, opening, route)
