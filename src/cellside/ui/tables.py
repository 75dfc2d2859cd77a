"""A table's pages. Only one page at a time leaves the kernel."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from cellside.ui.cells import format_column
from cellside.ui.sources import Source

MAX_COLUMNS = 100


class Column(BaseModel):
    """A column's heading."""

    model_config = ConfigDict(defer_build=True, extra="forbid")
    name: str
    numeric: bool = False


class Sheet(BaseModel):
    """A table as the view gets it: its headings and first page."""

    model_config = ConfigDict(defer_build=True, extra="forbid")
    title: str = ""
    columns: list[Column]
    rows: list[list[str | None]]
    total: int
    page_size: int
    note: str = ""


class Pager:
    """Answers the view's requests for a page: `{"page": 0, "sort": COLUMN_NUMBER, "descending": false}`."""

    def __init__(self, source: Source, page_size: int, decimals: int | None) -> None:
        self._width = len(source.names)
        self._source = source.select(source.names[:MAX_COLUMNS]) if self._width > MAX_COLUMNS else source
        self._size = page_size
        self._decimals = decimals
        self._sorted: tuple[tuple[int, bool], Sequence[int]] | None = None

    def sheet(self, title: str) -> Sheet:
        """The table before any request."""
        source = self._source
        return Sheet(
            title=title,
            columns=[Column(name=name, numeric=source.kind(name) == "number") for name in source.names],
            rows=self._rows(range(min(self._size, source.height))),
            total=source.height,
            page_size=self._size,
            note=f"First {MAX_COLUMNS} of {self._width:,} columns." if self._width > MAX_COLUMNS else "",
        )

    def __call__(self, request: object) -> dict[str, object]:
        source = self._source
        asked = request if isinstance(request, dict) else {}
        page, sort, descending = asked.get("page"), asked.get("sort"), asked.get("descending") is True
        if type(page) is not int or not 0 <= page * self._size < max(source.height, 1):
            raise ValueError(f"The table has no page {page!r}.")
        order: Sequence[int] = range(source.height)
        if sort is not None:
            if type(sort) is not int or not 0 <= sort < len(source.names):
                raise ValueError(f"The table has no column {sort!r} to sort by.")
            if self._sorted is None or self._sorted[0] != (sort, descending):
                self._sorted = (sort, descending), source.order(source.names[sort], descending)
            order = self._sorted[1]
        return {"rows": self._rows(order[page * self._size : (page + 1) * self._size])}

    def _rows(self, numbers: Sequence[int]) -> list[list[str | None]]:
        page = self._source.take(numbers)
        columns = [format_column(page.values(name), decimals=self._decimals) for name in page.names]
        return [list(row) for row in zip(*columns, strict=True)]
