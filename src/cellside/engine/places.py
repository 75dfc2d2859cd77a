"""Where a message or a part lives, however deeply it is nested. Reading is safe from any thread."""

from dataclasses import dataclass
from typing import Any

from ..thread.messages import Message, Part
from ..thread.tree import Thread


@dataclass
class TopPlace:
    thread: Thread
    id: str

    def get(self) -> Message:
        return self.thread.messages[self.id]

    def set(self, message: Message) -> None:
        self.thread.replace(message)


@dataclass
class ReplyPlace:
    """A sub-agent's reply: the last message of its call."""

    call: "PartPlace"

    def get(self) -> Message:
        reply: Message = self.call.get().messages[-1]
        return reply

    def set(self, message: Message) -> None:
        call = self.call.get()
        self.call.set(call.but(messages=(*call.messages[:-1], message)))


MessagePlace = TopPlace | ReplyPlace


@dataclass
class PartPlace:
    message: MessagePlace
    index: int

    def get(self) -> Any:
        return self.message.get().parts[self.index]

    def set(self, part: Part) -> None:
        self.message.set(self.message.get().with_part(self.index, part))
