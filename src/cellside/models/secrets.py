"""Finding keys among a model's options and in the environment, and keeping them out of text."""

import os
import re
from collections.abc import Iterator, Mapping

SECRET_NAME = re.compile(r"key|secret|password|credential|token(?!s)|authorization|cookie", re.IGNORECASE)
SECRET_VARIABLE = re.compile(r"(KEY|KEY_ID|SECRET|TOKEN|PASSWORD)$", re.IGNORECASE)
URL_SECRET = re.compile(r"(?<=://)[^/@\s]+(?=@)|(?<=[?&]key=)[^&\s'\"]+|(?<=[?&]api[-_]key=)[^&\s'\"]+")
# Shorter values are placeholders such as "none", and hiding those would garble a message.
MIN_SECRET_CHARS = 6


def scrub(text: str, options: Mapping[str, object] | None = None) -> str:
    """`text` without the keys in these options, in the environment or in its own URLs."""
    secrets = set(secrets_in("", options))
    secrets.update(value for name, value in os.environ.copy().items() if SECRET_VARIABLE.search(name))
    # A key with a stray line break shows up escaped, so look for its pieces.
    pieces = {piece for secret in secrets for piece in secret.split()}
    for secret in sorted(pieces, key=len, reverse=True):
        if len(secret) >= MIN_SECRET_CHARS:
            text = text.replace(secret, "[hidden]")
    return URL_SECRET.sub("[hidden]", text)


def secrets_in(name: str, value: object, inside_secret: bool = False) -> Iterator[str]:
    secret = inside_secret or bool(SECRET_NAME.search(name))
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from secrets_in(str(key), item, secret or name.endswith("headers"))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from secrets_in(name, item, secret)
    elif isinstance(value, str):
        yield from [value] if secret else URL_SECRET.findall(value)
