"""The `${...}` variables of a config entry."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from .secrets import Named

# Not the shell's own forms, such as ${NAME%.*}: a command may be a script that needs them.
_VARIABLE = re.compile(r"\$\{(?:([a-z]\w*):(?![-=+?])([^}]+?)|([\w-]+|/))(?::-([^}]*))?\}")
_EDITORS = re.compile(
    r"(file|relativeFile|workspace)([A-Z]\w*)?|cwd|(line|column)Number|selectedText|execPath|defaultBuildTask"
)


class Variables:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.taken: list[Named] = []
        """What came from the environment, which may be secret."""

    def expand(self, value: Any, keep: Collection[str] = ()) -> Any:
        """Text, or a dict of it. A plain `${NAME}` stays as it is if NAME is in `keep`."""
        if isinstance(value, dict):
            return {key: self.expand(item, keep) for key, item in value.items()}
        if not isinstance(value, str):
            return value
        return _VARIABLE.sub(lambda match: match[0] if match[3] in keep else self._value(match), value)

    def _value(self, match: re.Match[str]) -> str:
        source, name, default = match[1], match[2] or match[3], match[4]
        if not source and (path := self._path(name)) is not None:
            return path
        if source != "env" and (source or (_EDITORS.fullmatch(name) and name not in os.environ)):
            variable = f"{source}:{name}" if source else name
            raise ValueError(
                f"${{{variable}}} asks an editor for a value. Use an environment variable: ${{NAME}}."
            )
        if not os.environ.get(name) and default is not None:
            return default
        if name not in os.environ:
            raise ValueError(f"It uses the environment variable {name}, which is not set for the kernel.")
        self.taken.append((name, os.environ[name]))
        return os.environ[name]

    def _path(self, name: str) -> str | None:
        if name == "workspaceFolder" and Path.home().resolve().is_relative_to(self._folder):
            raise ValueError(
                "${workspaceFolder} would give it your whole home folder. "
                "Work in a project's folder, or write ${userHome} if you mean that."
            )
        return {
            "workspaceFolder": str(self._folder),
            "workspaceFolderBasename": self._folder.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }.get(name)
