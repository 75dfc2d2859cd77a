"""Which entries a client's config file holds, and which project they are for."""

import difflib
import json
import os
import re
from pathlib import Path
from typing import Any

from ..thread.base import JsonObject

_SECTIONS = ("mcpServers", "servers")
_USER_SETTINGS = re.compile(r"\.|Library/Application Support/|AppData/Roaming/")
_STRING = r'"(?:\\.|[^"\\\n])*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.S)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")


def read_config(path: Path) -> tuple[JsonObject, Path]:
    """The entries by name, and the folder that they run in."""
    config = _parse(path)
    config = config if isinstance(config, dict) else {}
    # VS Code's settings.json keeps its servers under "mcp".
    found = (_object(config, "mcp").get("servers"), config.get("servers"), config.get("mcpServers"))
    sections = [section for section in found if isinstance(section, dict)]
    entries = {name: entry for section in sections for name, entry in section.items()}
    # Claude Code keeps each project's own servers in the user's file.
    projects = _object(config, "projects")
    key = _current(projects)
    project = _object(projects, key) if key else {}
    entries |= _object(project, "mcpServers")
    if not entries:
        if others := [name for name in projects if _object(_object(projects, name), "mcpServers")]:
            raise ValueError(
                f"{path} lists servers only for other projects: {', '.join(others)}. "
                f"Run the kernel in one of those, not in {Path.cwd()}."
            )
        if not sections:
            for close in difflib.get_close_matches(_SECTIONS[0], config.keys() - _SECTIONS, 1):
                raise ValueError(f"{path} has the key {close!r}. It should be 'mcpServers'.")
            raise ValueError(
                f'{path} lists no servers. It should look like {{"mcpServers": {{"name": {{...}}}}}}.'
            )
    disabled = project.get("disabledMcpServers") or ()
    enabled = {name: entry for name, entry in entries.items() if name not in disabled}
    return enabled, (Path(key) if key else _folder(path)).resolve()


def _object(parent: JsonObject, key: str) -> JsonObject:
    return value if isinstance(value := parent.get(key), dict) else {}


def _current(projects: JsonObject) -> str | None:
    """The project that is the kernel's folder, or else the repository that holds it."""
    here, keys = Path.cwd(), {Path(key): key for key in projects}
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    return keys.get(here) or keys.get(root)


def _folder(path: Path) -> Path:
    """Links aren't followed, since a file that projects share belongs to the one that links to it."""
    path, home = Path(os.path.abspath(path)), Path.home().resolve()
    if path.parent.name in (".vscode", ".cursor") and path.parent.parent.resolve() != home:
        return path.parent.parent
    for above in path.parents:
        # The user's own settings serve whichever project is open, and here that is the kernel's.
        if above.resolve() == home and _USER_SETTINGS.match(path.relative_to(above).as_posix()):
            return Path.cwd()
    return path.parent


def _parse(path: Path) -> Any:
    if not path.is_file():
        raise FileNotFoundError(f"There is no MCP config file at {path.absolute()}.")
    data = path.read_bytes()
    try:
        text = data.decode(json.detect_encoding(data))
        # Editors allow comments and last commas. Blanks take their place, so that positions stay true.
        for pattern in (_COMMENT, _LAST_COMMA):
            text = pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
        return json.loads(text)
    except UnicodeDecodeError:
        fault = "is not in UTF-8. Save it in that encoding."
    except json.JSONDecodeError as error:
        fault = f"is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        if "escape" in error.msg:
            fault += " Write each backslash of a path twice."
        elif text[error.pos : error.pos + 1] in ("'", "“", "”"):
            fault += ' JSON takes only straight double quotes (").'
    # Outside the handlers, because those errors hold the whole file.
    raise ValueError(f"{path} {fault}")
