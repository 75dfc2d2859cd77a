"""A starting history, from OpenAI-form dicts, an SDK's objects or another chat's messages."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from .base import JsonObject, encodable, new_id
from .messages import Message, ModelContent, Part, ToolCall
from .parts import FilePart, ReasoningPart, SourcePart, TextPart

_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+);base64,")
_PAYLOADS = {"text": "text", "image_url": "image_url", "file": "file", "image": "source"}
"""The key that tells each type of content part from a tool's data that happens to have that "type"."""
_NO_RESULT = "No result was recorded for this call. It may or may not have run."


def import_messages(items: Iterable[Message | Mapping[str, Any] | BaseModel]) -> list[Message]:
    """One chain of settled messages. Nothing in it ever executes."""
    if isinstance(items, str | Mapping | BaseModel):
        raise TypeError("messages= takes a list of messages, such as [{'role': 'user', 'content': 'Hi'}].")
    reader = _Reader()
    for index, item in enumerate(items):
        try:
            reader.read(item if isinstance(item, Message) else _plain(item))
        except KeyError as error:
            raise ValueError(f"messages[{index}] has no {error} key.") from None
        except (TypeError, ValueError, AttributeError) as error:
            raise ValueError(f"messages[{index}] can't be read: {error}") from None
    return reader.messages


class _Reader:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._unanswered: list[tuple[str | None, str, int]] = []
        """The id, name and place of each call of the last step that has no result yet."""

    def read(self, item: object) -> None:
        if isinstance(item, Message):
            self._append(_detached(item.ended("cancelled")).but(id=new_id()))
        elif not isinstance(item, Mapping):
            raise TypeError(f"expected a dict or a Message, not {type(item).__name__}.")
        elif item.get("images"):
            raise ValueError("'images' isn't supported. Put each in a user's content, as an image_url part.")
        elif item.get("audio"):
            raise ValueError("'audio' isn't supported. Give its transcript as the content.")
        elif (role := item["role"]) in ("tool", "function"):
            self._answer(item)
        elif role == "assistant":
            self._reply(item)
        elif role not in ("user", "system", "developer"):
            raise ValueError(f"the role {role!r} is none of user, assistant, tool and system.")
        elif parts := _parts(item["content"]):
            self._append(Message(role="user" if role == "user" else "system", parts=parts))
        elif role == "user":
            raise ValueError("its content is empty, which providers refuse.")

    def _append(self, message: Message) -> None:
        self._unanswered = []
        self.messages.append(message.but(parent_id=self.messages[-1].id if self.messages else None))

    def _reply(self, item: Mapping[str, Any]) -> None:
        # The steps of one run are one message here.
        earlier = self.messages[-1].parts if self.messages and self.messages[-1].role == "assistant" else ()
        step = earlier[-1].step + 1 if earlier else 0
        parts = [*earlier, *(part.but(step=step) for part in _said(item))]
        unanswered = []
        legacy = [{"function": item["function_call"]}] if item.get("function_call") else []
        for call in item.get("tool_calls") or legacy:
            unanswered.append((call.get("id"), call["function"]["name"], len(parts)))
            parts.append(_call(call["function"], step))
        if earlier:
            self.messages[-1] = self.messages[-1].but(parts=tuple(parts))
        else:
            self._append(Message(role="assistant", parts=tuple(parts)))
        self._unanswered = unanswered

    def _answer(self, item: Mapping[str, Any]) -> None:
        # Ollama's results and legacy ones have no id. They come in their calls' order, and may name the tool.
        id_, name = item.get("tool_call_id"), item.get("tool_name") or item.get("name")
        fitting = [e for e in self._unanswered if (e[0] == id_ if id_ is not None else name in (None, e[1]))]
        if not fitting:
            wanted = "lacks a result" if id_ is None else f"has the id {id_!r}"
            raise ValueError(f"no call {f'of {name} ' if name else ''}just before it {wanted}.")
        self._unanswered.remove(fitting[0])
        content, message, at = _result(item["content"]), self.messages[-1], fitting[0][2]
        text = "\n\n".join(part.text for part in _parts(content) if part.type == "text")
        call = message.parts[at].but(
            status="complete", reason=None, has_result=True, stored=text, preview=text, model_content=content
        )
        self.messages[-1] = message.with_part(at, call)


def _plain(value: object) -> object:
    """With dicts for an SDK's objects, which may be whole messages or only their calls."""
    if isinstance(value, BaseModel):
        return value.model_dump(warnings=False)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple | Iterator) else value


def _said(item: Mapping[str, Any]) -> Iterator[Part]:
    """All of an assistant's entry but its calls."""
    if thought := item.get("reasoning_content") or item.get("reasoning") or item.get("thinking"):
        yield ReasoningPart(text=thought)
    yield from _parts(item.get("content"))
    yield from _parts(item.get("refusal"))
    for note in item.get("annotations") or ():
        if page := note.get("url_citation"):
            yield SourcePart(url=page["url"], title=page.get("title") or "")


def _result(content: object) -> ModelContent:
    """Text and content parts stay as they are. Any other value is the tool's data, which goes as JSON."""
    if content is None or isinstance(content, str):
        return encodable(content or "")
    if isinstance(content, list) and any(
        isinstance(piece, dict) and _PAYLOADS.get(str(piece.get("type")), "") in piece for piece in content
    ):
        return list(map(_piece, content))
    return encodable(json.dumps(content, ensure_ascii=False))


def _detached(message: Message) -> Message:
    """Without its ties to the chat that it came from."""
    parts = []
    for part in message.parts:
        if part.type == "tool-call":
            part = part.but(actions=None, messages=tuple(map(_detached, part.messages)))
        if (part.type == "tool-call" or part.type == "data") and part.card:
            part = part.but(card=part.card.but(live=False))
        parts.append(part)
    return message.but(parts=tuple(parts))


def _call(function: Mapping[str, Any], step: int) -> ToolCall:
    arguments = function.get("arguments") or ""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call = ToolCall(
        id=f"call_{new_id()}",
        name=function["name"],
        status="running",
        args_text=text,
        args_done=True,
        step=step,
    )
    return call.ended("other", _NO_RESULT).but(input=call.args)


def _parts(content: object) -> tuple[Part, ...]:
    if content is None or isinstance(content, str):
        return (TextPart(text=content),) if content else ()
    if not isinstance(content, list):
        raise TypeError(f"content is a string or a list of parts, not {type(content).__name__}.")
    return tuple(_part(_piece(piece)) for piece in content)


def _piece(piece: object) -> JsonObject:
    """A content part in OpenAI's form."""
    if not isinstance(piece, dict):
        raise TypeError(f"a part is a dict such as {{'type': 'text', ...}}, not {type(piece).__name__}.")
    if isinstance(url := piece.get("image_url"), str):
        return {**piece, "image_url": {"url": url}}
    return piece


def _part(piece: Mapping[str, Any]) -> Part:
    if piece["type"] in ("text", "refusal"):
        return TextPart(text=piece[piece["type"]])
    if piece["type"] == "image_url":
        name, url = "image", piece["image_url"]["url"]
    elif piece["type"] == "file":
        name, url = piece["file"].get("filename", "file"), piece["file"]["file_data"]
    else:
        raise ValueError(f"content of type {piece['type']!r} isn't supported.")
    if not (header := _DATA_URL.match(url)):
        raise ValueError("images and files must be base64 data: URLs.")
    content = url[header.end() :]
    size = len(content) * 3 // 4
    if header[1].startswith("text/"):
        content = base64.b64decode(content).decode(errors="replace")
    return FilePart(name=name, media_type=header[1], size=size, content=content)
