"""Attachments that arrive from the view in pieces, and wait there to be sent."""

import asyncio
import base64
from collections.abc import Sequence

from ..attachments import check_accepted, check_size, from_bytes
from ..models import Model
from ..thread.base import JsonObject, new_id
from ..thread.parts import FilePart
from .protocol import Upload


class Uploads:
    def __init__(self) -> None:
        self._pieces: dict[str, bytearray] = {}
        self._ready: dict[str, FilePart] = {}

    async def add(self, piece: Upload, model: Model | None) -> None:
        check_size(piece.name, piece.size)
        data = self._pieces.pop(piece.upload, bytearray())
        if piece.offset != len(data):
            raise ValueError(f"Part of {piece.name} was lost on the way. Attach it again.")
        data += base64.b64decode(piece.data, validate=True)
        if len(data) < piece.size:
            self._pieces[piece.upload] = data
            return
        file = await asyncio.to_thread(from_bytes, piece.name, bytes(data))
        await asyncio.to_thread(check_accepted, [file], model)
        self._ready[piece.upload] = file

    async def checked(self, uploads: Sequence[str], model: Model | None) -> list[FilePart]:
        """Checked again, since the model may have changed."""
        if not self._ready.keys() >= set(uploads):
            raise ValueError("An attachment is no longer in the kernel. Remove it and attach it again.")
        files = [self._ready[upload] for upload in uploads]
        if files:
            await asyncio.to_thread(check_accepted, files, model)
        return files

    def put_back(self, files: Sequence[FilePart]) -> list[JsonObject]:
        returned = {new_id(): file for file in files}
        self._ready.update(returned)
        return [{"key": key, "name": file.name, "size": file.size} for key, file in returned.items()]

    def discard(self, *uploads: str) -> None:
        for upload in uploads:
            self._pieces.pop(upload, None)
            self._ready.pop(upload, None)
