"""The images that go to the model with one result, and the words that say which is which."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .shrinking import TOO_LARGE, fitted
from .visuals import Image, figure_of, image_of

MOST_IMAGES = 4
_LIMIT = f"a result has at most {MOST_IMAGES}"


@dataclass
class Drawn:
    """An image that a tool displayed. Only the latest few keep their content."""

    fingerprint: int
    image: Image | None
    figure: Any = None


class Gallery:
    def __init__(self) -> None:
        self.images: list[Image] = []
        self._seen: dict[int, tuple[object, str]] = {}
        """Holds each object, so that no other takes its id."""

    def add(self, value: object) -> str | None:
        """Attach it if there is room, and say what became of it. None if it is no image."""
        figure = figure_of(value)
        source = value if figure is None else figure
        if id(source) not in self._seen:
            is_full = len(self.images) == MOST_IMAGES
            image = None if is_full and figure is not None else image_of(source)
            if image is None and figure is None:
                return None
            fate = self._attach(image) if image and not is_full else f"not attached: {_LIMIT}"
            self._seen[id(source)] = source, fate
        return self._seen[id(source)][1]

    def add_drawn(self, drawn: Sequence[Drawn]) -> str:
        """Give the last ones the room that is left. Says nothing when they simply are the attached images."""
        drawn = [each for each in drawn if id(each.figure) not in self._seen]
        kept = [each.image for each in drawn if each.image]
        kept = kept[max(0, len(kept) + len(self.images) - MOST_IMAGES) :]
        skipped = len(drawn) - len(kept)
        fates = [self._attach(image) for image in kept]
        if not drawn or (self.images == kept and not skipped and not self._seen):
            return ""
        notes = [f"Images drawn while the tool ran: {len(drawn):,}."]
        notes += [f"Not attached, as {_LIMIT}: the first {skipped:,}."] * bool(skipped)
        return " ".join(notes + [f"Drawing {at:,} is {fate}." for at, fate in enumerate(fates, skipped + 1)])

    def _attach(self, image: Image) -> str:
        if (fit := fitted(image)) is None:
            return f"not attached: {TOO_LARGE}"
        self.images.append(fit[0])
        return f"attached as image {len(self.images)}{fit[1]}"
