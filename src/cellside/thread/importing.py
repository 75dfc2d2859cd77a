"""A starting history, from OpenAI-form dicts or another chat's messages."""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .base import new_id
from .messages import Message, Part, ToolCall
from .parts import FilePart, TextPart

_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+);base64,")
_NO_RESULT = "No result was recorded for this call. It may or may not have run."


def import_messages(items: Iterable[Message | Mapping[str, Any]]) -> list[Message]:
    """One chain of settled messages. Nothing in it ever executes."""
    if isinstance(items, str | Mapping):
        raise TypeError("messages= takes a list of messages, such as [{'role': 'user', 'content': 'Hi'}].")
    reader = _Reader()
    for index, item in enumerate(items):
        try:
            reader.read(item)
        except KeyError as error:
            raise ValueError(f"messages[{index}] has no {error} key.") from None
        except (TypeError, ValueError, AttributeError) as error:
            raise ValueError(f"messages[{index}] can't be read: {error}") from None
    return reader.messages


class _Reader:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._unanswered: list[tuple[str | None, int]] = []

    def read(self, item: Message | Mapping[str, Any]) -> None:
        if isinstance(item, Message):
            self._append(_detached(item.ended("cancelled")).but(id=new_id()))
        elif not isinstance(item, Mapping):
            raise TypeError(f"expected a dict or a Message, not {type(item).__name__}.")
        elif (role := item["role"]) == "tool":
            self._answer(item)
        elif role == "assistant":
            self._reply(item)
        elif role in ("user", "system", "developer"):
            if not (parts := _parts(item["content"])):
                raise ValueError("its content is empty, which providers refuse.")
            self._append(Message(role="user" if role == "user" else "system", parts=parts))
        else:
            raise ValueError(f"the role {role!r} is none of user, assistant, tool and system.")

    def _append(self, message: Message) -> None:
        self._unanswered = []
        self.messages.append(message.but(parent_id=self.messages[-1].id if self.messages else None))

    def _reply(self, item: Mapping[str, Any]) -> None:
        # The steps of one run are one message here.
        earlier = self.messages[-1].parts if self.messages and self.messages[-1].role == "assistant" else ()
        step = earlier[-1].step + 1 if earlier else 0
        parts = [*earlier, *(part.but(step=step) for part in _parts(item.get("content")))]
        unanswered = []
        for call in item.get("tool_calls") or ():
            unanswered.append((call.get("id"), len(parts)))
            parts.append(_call(call["function"], step))
        if earlier:
            self.messages[-1] = self.messages[-1].but(parts=tuple(parts))
        else:
            self._append(Message(role="assistant", parts=tuple(parts)))
        self._unanswered = unanswered

    def _answer(self, item: Mapping[str, Any]) -> None:
        entry = next((entry for entry in self._unanswered if entry[0] == item["tool_call_id"]), None)
        if entry is None:
            raise ValueError(f"no call just before it has the id {item['tool_call_id']!r}.")
        self._unanswered.remove(entry)
        content, message = item["content"] or "", self.messages[-1]
        text = "\n\n".join(part.text for part in _parts(content) if part.type == "text")
        call = message.parts[entry[1]].but(
            status="complete", reason=None, has_result=True, stored=text, preview=text, model_content=content
        )
        self.messages[-1] = message.with_part(entry[1], call)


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


def _parts(content: str | Iterable[Mapping[str, Any]] | None) -> tuple[Part, ...]:
    if not content:
        return ()
    if isinstance(content, str):
        return (TextPart(text=content),)
    return tuple(map(_part, content))


def _part(piece: Mapping[str, Any]) -> Part:
    if piece["type"] == "text":
        return TextPart(text=piece["text"])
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
