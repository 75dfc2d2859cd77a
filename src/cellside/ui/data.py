"""Components that show data. They compute when they are made, so a wrong column fails on that line."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PrivateAttr

from cellside.ui.node import Node, Pen, Wire, Words
from cellside.ui.opening import open_source
from cellside.ui.plots import Plot, plot
from cellside.ui.queries import Filter, aggregated, filtered, no_match, ranked
from cellside.ui.sources import Aggregate, Period
from cellside.ui.tables import Pager, Sheet

if TYPE_CHECKING:
    Names = Any
    Filters = Any
else:
    Names = Annotated[
        list[Words], BeforeValidator(lambda given: [given] if isinstance(given, str | int) else given)
    ]
    Filters = list[Filter]

_WHOLE_TABLE = 15
"""Rows that show without paging, such as a year's months."""


class DataNode(Node):
    """Reads a DataFrame or Series of any library, a dict of columns, or a list of dicts, rows or numbers."""

    data: Any = Field(kw_only=False, repr=False)
    title: Words = ""
    columns: Names = Field(default=[])
    where: Filters = Field(default=[])
    aggregate: Aggregate | None = None
    sort_by: Words | None = None
    descending: bool = False
    limit: int | None = Field(default=None, ge=1)


class Table(DataNode):
    """A table that sorts and pages in the kernel. `columns` picks columns, or names those of bare rows."""

    group_by: Names = Field(default=[])
    decimals: int | None = Field(default=None, ge=0, le=15)
    page_size: int = Field(default=10, ge=1, le=100)

    _pager: Pager = PrivateAttr()
    _sheet: Sheet = PrivateAttr()

    def model_post_init(self, context: object) -> None:
        source = open_source(self.data, self.columns)
        # Bare rows may repeat a heading, which the source has numbered.
        bare = len(self.columns) == len(source.names) and set(self.columns) < set(source.names)
        columns = source.names if bare else list(dict.fromkeys(self.columns))
        keys = list(dict.fromkeys(self.group_by))
        source.require([*columns, *keys])
        source = filtered(source, self.where)
        note = "" if source.height else no_match(self.where)
        if self.aggregate or keys:
            measured = [name for name in columns if name not in keys]
            if measured and not self.aggregate:
                raise ValueError("group_by with columns needs an aggregate, such as sum or mean")
            source = aggregated(source, keys, measured, self.aggregate or "count")
            columns = []
        source = ranked(source, self.sort_by, self.descending, self.limit, self.aggregate)
        is_short = "page_size" not in self.model_fields_set and source.height <= _WHOLE_TABLE
        size = _WHOLE_TABLE if is_short else self.page_size
        self._pager = Pager(source.select(columns) if columns else source, size, self.decimals)
        self._sheet = self._pager.sheet(self.title)
        self._sheet.note = note or self._sheet.note

    def to_wire(self, pen: Pen) -> Wire:
        wire = self._sheet.model_dump(exclude_defaults=True)
        if self._sheet.total > 1:
            wire["$action"] = pen.bind(self._pager, repr(wire))
        return wire


class Chart(DataNode):
    """A chart, aggregated and thinned in the kernel. `color` names a column that splits it into series."""

    kind: Literal["bar", "line", "area", "sparkline", "scatter", "histogram"] = "bar"
    x: Words | None = None
    y: Names = Field(default=[])
    color: Words | None = None
    period: Period | None = None
    bins: int | None = Field(default=None, ge=1, le=200)
    stacked: bool = False
    horizontal: bool = False
    height: int | None = Field(default=None, ge=20, le=2000)

    _plot: Plot = PrivateAttr()

    def model_post_init(self, context: object) -> None:
        self._plot = plot(self, open_source(self.data, self.columns))

    def to_wire(self, pen: Pen) -> Wire:
        return self._plot.model_dump(exclude_defaults=True)
