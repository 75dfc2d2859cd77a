"""Downloads and converts a model, as a process of its own: `python -m cellside.models.local.worker SOURCE`.

Killing it is always safe. It works in a scratch folder, under a file lock, and renames the result into place.
Each line that it prints is JSON: the fields of a `Progress`, those of a `ModelError` under "error", or none.
"""

import json
import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from filelock import FileLock, Timeout
from huggingface_hub import errors

from ...renaming import move_into_place
from ..protocol import ModelError
from .convert import convert, is_convertible
from .fetch import fetch
from .source import CONVERTED_FILE, Source

PREFERRED = ("Q4_K_M", "Q8_0")
PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")

_speaking = threading.Lock()


def say(**fields: Any) -> None:
    with _speaking:
        print(json.dumps(fields), flush=True)


def install(source: Source) -> None:
    source.folder.parent.mkdir(parents=True, exist_ok=True)
    with _locked(source):
        if source.ready_file():
            return
        # Downloads stay in the scratch folder, whole or in part, so that nothing is fetched again after Stop.
        scratch = Path(f"{source.folder}.partial")
        result = scratch / "result"
        shutil.rmtree(result, ignore_errors=True)
        result.mkdir(parents=True)
        files = hub.model_info(source.repo).siblings or []
        names = [file.rfilename for file in files]
        if source.pick or any(name.endswith(".gguf") for name in names):
            parts = {name: _download(source, name, scratch) for name in choose_gguf(source, names)}
            for name, path in parts.items():
                _link(path, result / Path(name).name)
        else:
            _convert(source, names, scratch, result / CONVERTED_FILE)
        for file in result.iterdir():
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())  # Or a power cut could leave a finished name on a hollow file.
        shutil.rmtree(source.folder, ignore_errors=True)
        move_into_place(result, source.folder, patience=10)
        shutil.rmtree(scratch, ignore_errors=True)


def choose_gguf(source: Source, names: list[str]) -> list[str]:
    """The files of one model: several, if it is split."""
    models: dict[str, list[str]] = {}
    for name in sorted(names):
        if name.endswith(".gguf") and "mmproj" not in name.lower():
            models.setdefault(PART.sub("", name), []).append(name)
    for wanted in [PART.sub("", source.pick)] if source.pick else PREFERRED:
        ending = re.compile(rf"(^|[-._/]){re.escape(wanted.removesuffix('.gguf'))}\.gguf$", re.IGNORECASE)
        if matches := [name for name in models if ending.search(name)]:
            return models[min(matches, key=len)]
    if len(models) == 1 and not source.pick:
        return next(iter(models.values()))
    raise ModelError(
        f'Could not choose a GGUF file for "{source.text}". Name one, as in "{source.repo}:FILE". '
        f"The repository has: {', '.join(models) or 'none'}.",
        "model",
    )


@contextmanager
def _locked(source: Source) -> Iterator[None]:
    lock = FileLock(f"{source.folder}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(text=f"Waiting for another chat that is downloading {source.name}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _convert(source: Source, names: list[str], scratch: Path, target: Path) -> None:
    weights = [name for name in names if re.fullmatch(r"model(-\d+-of-\d+)?\.safetensors", name)]
    settings: list[Any] = [
        json.loads(_download(source, name, scratch).read_bytes()) if name in names else {}
        for name in ("config.json", "tokenizer.json")
    ]
    if not weights or not is_convertible(*settings):
        raise ModelError(
            f"{source.repo} has no GGUF file, and only SmolLM2 models can be converted here. "
            "Pass a repository of GGUF files; their names often end in -GGUF.",
            "model",
        )
    files = [_download(source, name, scratch) for name in weights]
    convert(
        settings[0],
        settings[1],
        files,
        target,
        lambda done, total: say(text=f"Converting {source.name}", done=done, total=total),
    )


def _download(source: Source, name: str, scratch: Path) -> Path:
    if isinstance(cached := hub.try_to_load_from_cache(source.repo, name), str):
        return Path(cached)

    def report(done: int, total: int | None) -> None:
        if not name.endswith(".json"):  # Small files would make the bar jump back.
            size = f" ({total / 1e6:,.0f} MB)" if total else ""
            say(text=f"Downloading {source.name}{size}", done=done, total=total)

    return fetch(source.repo, name, scratch, report)


def _link(file: Path, target: Path) -> None:
    try:
        os.link(file.resolve(), target)
    except OSError:
        shutil.copyfile(file, target)


def explain(error: Exception, source: Source) -> ModelError:
    if isinstance(error, ModelError):
        return error
    if isinstance(error, errors.GatedRepoError):
        return ModelError(
            f"{source.repo} is gated. Accept its terms on Hugging Face, then run `hf auth login`.", "auth"
        )
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return ModelError(
            f"Hugging Face has no repository {source.repo} that you can read. Check the name; "
            "for a private one, run `hf auth login`.",
            "model",
        )
    detail = str(error).strip().partition("\n")[0][:300] or type(error).__name__
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError | TimeoutError):
        return ModelError(
            f"Could not write {source.name} to {source.folder.parent}: {error.strerror}. "
            "Free some space, or set CELLSIDE_CACHE to another folder."
        )
    if isinstance(error, OSError) or type(error).__module__.startswith(("http", "huggingface_hub")):
        return ModelError(
            f"Could not download {source.repo} from Hugging Face. The first use needs the network: "
            f"check it and try again. Details: {detail}",
            "connection",
        )
    return ModelError(
        f"Could not convert {source.repo}. Pass a GGUF file instead. Details: {detail}", "model"
    )


def _exit_with_parent() -> None:
    # Not by waiting for the end of stdin: on Windows, a pending read there can hang the loading of a DLL.
    with suppress(OSError):
        while True:
            time.sleep(0.5)
            say()  # Fails once the kernel that started us is gone.
    os._exit(1)


def main(text: str) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    source = Source.parse(text)
    try:
        install(source)
    except Exception as error:
        failure = explain(error, source)
        say(error={"message": str(failure), "kind": failure.kind})


if __name__ == "__main__":
    main(sys.argv[1])
