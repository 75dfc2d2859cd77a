"""The tree of messages, and the branch of it that is shown."""

from collections.abc import Callable, Iterable

from .messages import Message


class Thread:
    """Changed by one thread alone. Others may read it, since what they get is immutable."""

    def __init__(self, messages: Iterable[Message] = (), head: str | None = None) -> None:
        """`messages` come parents first. `head` is the last message shown."""
        self.messages: dict[str, Message] = {}
        self.branch: tuple[Message, ...] = ()
        self.forks: dict[str, tuple[int, int]] = {}
        """For each shown message that has other versions: which one it is, and how many there are."""
        self.on_change: Callable[[Message | None], None] = lambda message: None
        """Called with the message that changed, or None if only the shown branch did."""
        self._children: dict[str | None, tuple[str, ...]] = {}
        self._chosen: dict[str | None, str] = {}
        self._positions: dict[str, int] = {}
        for message in messages:
            self._link(message)
        self.show(head)

    @property
    def head(self) -> str | None:
        return self.branch[-1].id if self.branch else None

    @property
    def roots(self) -> tuple[str, ...]:
        return self._children.get(None, ())

    def add(self, message: Message, parent_id: str | None) -> Message:
        """Add a message below `parent_id`, and show the branch that it ends."""
        extends = parent_id == self.head and parent_id not in self._children
        message = self._link(message.but(parent_id=parent_id))
        if extends:
            self._positions[message.id] = len(self.branch)
            self.branch += (message,)
        else:
            self._lay_out(message.id)
        self.on_change(message)
        return message

    def replace(self, message: Message) -> None:
        self.messages[message.id] = message
        if (position := self._positions.get(message.id)) is not None:
            self.branch = (*self.branch[:position], message, *self.branch[position + 1 :])
        self.on_change(message)

    def show(self, head: str | None) -> None:
        """Show the branch that ends at `head`. None shows nothing, so the next message is a new root."""
        self._lay_out(head)
        self.on_change(None)

    def switch_to(self, message_id: str) -> None:
        """Show a message, followed by whatever was last shown below it."""
        while message_id in self._chosen:
            message_id = self._chosen[message_id]
        self.show(message_id)

    def siblings(self, message: Message) -> tuple[Message, ...]:
        return tuple(self.messages[id_] for id_ in self._children[message.parent_id])

    def lineage(self, message_id: str | None) -> list[Message]:
        """A message and its ancestors, oldest first."""
        if (position := self._positions.get(message_id or "")) is not None:
            return list(self.branch[: position + 1])
        line = []
        while message_id is not None:
            line.append(message := self.messages[message_id])
            message_id = message.parent_id
        return line[::-1]

    def _link(self, message: Message) -> Message:
        self.messages[message.id] = message = message.but(tree=self)
        self._children[message.parent_id] = (*self._children.get(message.parent_id, ()), message.id)
        self._chosen[message.parent_id] = message.id
        return message

    def _lay_out(self, head: str | None) -> None:
        self.branch = tuple(self.lineage(head))
        self._positions = {message.id: position for position, message in enumerate(self.branch)}
        self._chosen.update((message.parent_id, message.id) for message in self.branch)
        self.forks = {
            message.id: (versions.index(message.id), len(versions))
            for message in self.branch
            if len(versions := self._children[message.parent_id]) > 1
        }
