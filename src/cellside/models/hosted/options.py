"""A model's options, and keeping the keys among them out of sight."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

SECRET_NAME = re.compile(r"key|secret|password|credential|token(?!s)|authorization|cookie", re.IGNORECASE)
SECRET_VARIABLE = re.compile(r"(KEY|KEY_ID|SECRET|TOKEN|PASSWORD)$", re.IGNORECASE)
URL_SECRET = re.compile(r"(?<=://)[^/@\s]+(?=@)|(?<=[?&]key=)[^&\s'\"]+|(?<=[?&]api[-_]key=)[^&\s'\"]+")
# Shorter values are placeholders such as "none", and hiding those would garble a message.
MIN_SECRET_CHARS = 6


class Options(dict[str, Any]):
    """A dict that prints no values, since a verbose traceback prints every local variable."""

    def __repr__(self) -> str:
        return f"<options: {', '.join(self)}>"

    def without_secrets(self) -> "Options":
        return Options({name: value for name, value in self.items() if not any(_secrets(name, value))})

    def scrub(self, text: str) -> str:
        """`text` without the keys in these options or in the environment."""
        secrets = set(_secrets("", self))
        secrets.update(value for name, value in os.environ.copy().items() if SECRET_VARIABLE.search(name))
        # A key with a stray line break shows up escaped, so look for its pieces.
        pieces = {piece for secret in secrets for piece in secret.split()}
        for secret in sorted(pieces, key=len, reverse=True):
            if len(secret) >= MIN_SECRET_CHARS:
                text = text.replace(secret, "[hidden]")
        return URL_SECRET.sub("[hidden]", text)


def _secrets(name: str, value: object, inside_secret: bool = False) -> Iterator[str]:
    secret = inside_secret or bool(SECRET_NAME.search(name))
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _secrets(str(key), item, secret or name.endswith("headers"))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _secrets(name, item, secret)
    elif isinstance(value, str):
        yield from [value] if secret else URL_SECRET.findall(value)
