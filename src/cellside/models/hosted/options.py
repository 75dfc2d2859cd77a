"""A model's options, and keeping the keys among them out of sight."""

from typing import Any

from ..secrets import secrets_in


class Options(dict[str, Any]):
    """A dict that prints no values, since a verbose traceback prints every local variable."""

    def __repr__(self) -> str:
        return f"<options: {', '.join(self)}>"

    def without_secrets(self) -> "Options":
        return Options({name: value for name, value in self.items() if not any(secrets_in(name, value))})
