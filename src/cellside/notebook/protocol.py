"""What the view can ask of the kernel."""

from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool

from ..thread.base import JsonObject, Record


class Plain(Record):
    type: Literal["pong", "stop", "clear", "reopen", "list-models"]


class CatchUp(Record):
    """Asks for a snapshot, unless the view is up to date. With no `number`, only asks how things stand."""

    type: Literal["sync"]
    number: int | None = None


class Named(Record):
    type: Literal[
        "load-chunk", "choose-model", "describe-tool", "forget", "dismiss", "withdraw", "detach", "abort"
    ]
    name: str


class Send(Record):
    type: Literal["send"]
    text: str
    uploads: tuple[str, ...] = ()


class Upload(Record):
    """One piece of an attachment, in base64."""

    type: Literal["upload"]
    upload: str
    name: str
    size: int
    offset: int
    data: str


class OnMessage(Record):
    type: Literal["edit", "regenerate", "continue", "previous", "next", "inspect"]
    message: str
    text: str = ""


class CallTool(Record):
    """The browser's agent gives up on its call with an "abort" that names `key`."""

    type: Literal["call", "webmcp"]
    name: str
    args: JsonObject
    key: str = ""


class Response(Record):
    approved: StrictBool | None = None
    option_id: str | None = None
    text: str | None = None
    answers: JsonObject | None = None
    reason: str | None = None
    args: JsonObject | None = None


class AnswerCall(Record):
    """`question` is the id of the gate or interrupt that the person saw."""

    type: Literal["respond", "result", "decline", "resume"]
    call: str
    question: str | None = None
    response: Response | None = None
    value: Any = None


class Invoke(Record):
    """A control in a card was used."""

    type: Literal["invoke"]
    part: str
    question: str | None = None
    ref: str
    payload: Any = None


Command = Plain | Named | Send | Upload | OnMessage | CallTool | AnswerCall | Invoke
"""What is asked of the chat. `CatchUp` is for the link to answer."""

Action = Annotated[Command | CatchUp, Field(discriminator="type")]


class Envelope(Record):
    """Each page numbers its actions, so one that is delivered twice is done once."""

    client: str
    number: int
    action: Any
