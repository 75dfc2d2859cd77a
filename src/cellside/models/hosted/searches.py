"""Tools that the provider ran itself, and the pages that an answer cites."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ..protocol import ExternalCall, Source


def plain(value: Any) -> Any:
    """A copy as JSON data. LiteLLM mixes dicts and pydantic models, and keeps changing the ones it sent."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True, warnings=False)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)


class SearchTracker:
    """Providers resend everything so far with each change. This passes on only what is new."""

    def __init__(self) -> None:
        self._calls: dict[str, ExternalCall] = {}
        self._urls: set[str] = set()

    def read_fields(self, fields: Mapping[str, Any]) -> Iterator[ExternalCall | Source]:
        """From a delta's `provider_specific_fields`."""
        for call in fields.get("server_tool_calls") or ():
            if call["id"] not in self._calls:
                arguments = _arguments(call["function"].get("arguments"))
                yield from self._update(
                    ExternalCall(call["id"], call["function"]["name"], arguments, done=False)
                )
        for result in (*(fields.get("web_search_results") or ()), *(fields.get("tool_results") or ())):
            yield from self._read_result(result)
        # Anthropic's come as a dict, and repeat the calls above with less detail.
        if isinstance(searches := fields.get("web_search_calls"), list):
            for search in searches:
                yield from self._read_search(search)
        yield from self.read_citations([fields.get("citation")])

    def read_responses_output(self, items: list[Any]) -> Iterator[ExternalCall | Source]:
        for item in items:
            if item.get("type") == "web_search_call":
                yield from self._read_search(item)
            elif item.get("type") == "message":
                for part in item.get("content") or ():
                    yield from self.read_citations(part.get("annotations") or [])

    def read_citations(self, citations: list[Any]) -> Iterator[Source]:
        for citation in citations:
            page = (citation.get("url_citation") or citation) if isinstance(citation, dict) else {}
            if (url := page.get("url")) and url not in self._urls:
                self._urls.add(url)
                yield Source(url, page.get("title") or "")

    def _read_search(self, search: Mapping[str, Any]) -> Iterator[ExternalCall]:
        action = search.get("action") or {}
        queries = action.get("queries") or []
        arguments = {key: action[key] for key in ("query", "url", "pattern") if action.get(key)}
        yield from self._update(
            ExternalCall(
                search["id"],
                "web_search",
                {"queries": queries} if len(queries) > 1 else arguments,
                [{"url": source.get("url")} for source in action.get("sources") or ()] or None,
                is_error=search.get("status") == "failed",
            )
        )

    def _read_result(self, result: Mapping[str, Any]) -> Iterator[ExternalCall]:
        call_id, content = result.get("tool_use_id", ""), result.get("content")
        # A search that paused in the step before has its call there.
        call = self._calls.get(call_id) or ExternalCall(
            call_id, result.get("type", "").removesuffix("_tool_result")
        )
        if isinstance(content, list):  # The pages' text is encrypted, and of use only to the provider.
            content = [
                {key: page[key] for key in ("url", "title") if key in page} or page for page in content
            ]
        failed = isinstance(content, dict) and str(content.get("type")).endswith("_error")
        yield from self._update(ExternalCall(call_id, call.name, call.args, content, is_error=failed))

    def _update(self, call: ExternalCall) -> Iterator[ExternalCall]:
        if self._calls.get(call.id) != call:
            self._calls[call.id] = call
            yield call


def _arguments(text: str | None) -> dict[str, Any]:
    try:
        arguments = json.loads(text or "{}")
    except ValueError:
        return {}
    return arguments if isinstance(arguments, dict) else {}
