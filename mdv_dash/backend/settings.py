"""Every choice a person can make, listed once for the library, the command line and the dashboard.

This module imports nothing heavy, because `--help` reads it.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from enum import StrEnum
from numbers import Integral, Real
from typing import Any, NamedTuple

from mdv_dash.backend.errors import SettingsError


class Role(StrEnum):
    MEASUREMENT = "measurement"
    CATEGORY = "category"
    TIME = "time"
    ID = "id"
    LABEL = "label"
    KNOWN = "known labels"
    X = "x"
    Y = "y"
    LATITUDE = "latitude"
    LONGITUDE = "longitude"


ESTIMATORS = {"mcd": "MCD", "mve": "MVE", "s": "S-estimator", "fqn": "FQn", "classical": "Classical"}


class Option(NamedTuple):
    """How a single-valued setting is shown and checked."""

    title: str
    help: str
    kind: type = str
    choices: tuple[str, ...] = ()
    low: float = -math.inf
    high: float = math.inf


def _option(default: Any, *args: Any, **kwargs: Any) -> Any:
    return field(default=default, metadata={"option": Option(*args, **kwargs)})


@dataclass(frozen=True)
class Settings:
    """Settings of one analysis. `None` means: work it out from the table."""

    sheet: str | None = _option(None, "Sheet", "the Excel sheet to read")
    encoding: str | None = _option(None, "Encoding", "the text encoding, such as utf-8 or cp1252")
    separator: str | None = _option(None, "Separator", "the character between cells, or 'tab' or 'space'")
    decimal: str | None = _option(None, "Decimal mark", "the decimal mark", choices=(".", ","))
    header: int | None = _option(None, "Header row", "the row with the column names; 0 for none", int, low=0)
    header_rows: int | None = _option(
        None, "Header height", "how many rows, from the header row down, make up the names", int, low=1
    )
    units: int | None = _option(None, "Units row", "the row with the columns' units; 0 for none", int, low=0)
    start: int | None = _option(None, "First data row", "the row where the data begin", int, low=1)
    orientation: str = _option(
        "rows",
        "Samples are in",
        "'columns' turns a table whose samples are in columns",
        choices=("rows", "columns"),
    )
    remarks: str = _option(
        "aside",
        "Remarks and subtotals",
        "whether rows that look like remarks or subtotals are set aside or are data",
        choices=("aside", "data"),
    )
    totals: str | None = _option(
        None, "Last row", "whether the last row holds totals or data", choices=("totals", "data")
    )
    date_order: str | None = _option(
        None,
        "Date order",
        "what comes first in dates such as 03/04/2024",
        choices=("day-first", "month-first", "year-first"),
    )

    columns: tuple[str, ...] | None = None
    """Measure these columns and no others."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    log: tuple[str, ...] = ()
    """Columns to compare on a logarithmic scale."""
    within: str | tuple[str, ...] | None = _option(
        None, "Compare within", "compare each row within its group in this column, or in several: A,B"
    )
    """One name or several. `Table.within` lists them, for only the table can tell a comma in a name."""
    order: str = _option(
        "any", "Row order", "'time' if the rows were recorded in this order", choices=("any", "time")
    )
    missing: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """Numbers that stand for a missing value, by column; "*" is every column."""
    ranges: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    """The lowest and highest valid value, by column. `None` leaves an end open."""
    exclude: tuple[int, ...] = ()
    """Rows to set aside, by their number in the file (`Table.lines`)."""
    scaling: str = _option(
        "robust", "Scaling", "how columns are put on one scale", choices=("robust", "standard", "none")
    )

    k_min: int = _option(20, "k min", "the smallest scale, in neighbours", int, low=2)
    k_max: int | None = _option(None, "k max", "the largest scale; half the rows by default", int, low=2)
    k_step: int = _option(2, "k step", "the step between scales", int, low=1)
    trim: float = _option(0.15, "Trim", "the share of volumes left out at each end", float, low=0, high=0.45)
    algorithm: str = _option("auto", "Algorithm", "how MDV is computed", choices=("auto", "exact", "fast"))

    estimator: str = _option("mcd", "Estimate", "the fit behind robust distance", choices=tuple(ESTIMATORS))
    neighbours: int | None = _option(None, "Neighbours", "k for the neighbour distances and LOF", int, low=1)
    db_share: float | None = _option(
        None, "DB share β", "the share of rows that must lie beyond the radius", float, low=0.01, high=1
    )
    db_radius: float | None = _option(None, "DB radius r", "the radius, in scaled units", float, low=0)
    spatial_neighbours: int = _option(8, "Spatial neighbours", "k for the spatial tests", int, low=1)

    cutoff: str | float = "calibrated"
    """The verdict: "calibrated", "paper" (MDV score above 3), or a number on the overall score."""
    detector_cutoffs: Mapping[str, float] = field(default_factory=dict)
    """Cutoffs set by hand for the other detectors. They do not change the verdict."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            if setting.metadata:
                self._settle(setting.name, _checked(setting, getattr(self, setting.name)))
        for name, kind in (("columns", str), ("log", str), ("exclude", int)):
            if (items := getattr(self, name)) is not None:
                self._settle(name, tuple(map(kind, [items] if isinstance(items, str) else items)))
        if unknown := [role for role in self.roles.values() if role not in list(Role)]:
            raise SettingsError(f"{unknown[0]!r} is not a role. Choose from: {', '.join(Role)}.")
        self._settle("roles", {str(name): Role(role) for name, role in self.roles.items()})
        self._settle("missing", {str(name): _codes(name, codes) for name, codes in self.missing.items()})
        self._settle("ranges", {str(name): _range(name, ends) for name, ends in self.ranges.items()})
        if self.k_max is not None and self.k_max < self.k_min:
            raise SettingsError(
                f"k_max={self.k_max} is below k_min={self.k_min}. Raise k_max or lower k_min."
            )
        if isinstance(self.cutoff, Real) and math.isfinite(self.cutoff):
            self._settle("cutoff", float(self.cutoff))
        elif self.cutoff not in ("calibrated", "paper"):
            raise SettingsError(f"cutoff must be 'calibrated', 'paper' or a number, not {self.cutoff!r}.")

    def _settle(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)


OPTIONS: dict[str, Option] = {
    item.name: item.metadata["option"] for item in fields(Settings) if item.metadata
}
READING = (
    *("sheet", "encoding", "separator", "decimal", "orientation"),
    *("header", "header_rows", "units", "start", "remarks", "totals", "date_order"),
)
"""The options that say how a file is read."""


def _checked(setting: Field[Any], value: Any) -> Any:
    option: Option = setting.metadata["option"]
    if value is None and setting.default is None:
        return None
    if setting.name == "within" and isinstance(value, Iterable) and not isinstance(value, str):
        names = tuple(map(str, value))
        return names if len(names) > 1 else next(iter(names), None)
    if option.choices and value not in option.choices:
        raise SettingsError(f"{setting.name} must be one of {', '.join(option.choices)}, not {value!r}.")
    if option.kind is not str:
        number, noun = (Integral, "a whole number") if option.kind is int else (Real, "a number")
        if not isinstance(value, number) or not option.low <= float(value) <= option.high:
            limit = (
                f"from {option.low} to {option.high}" if option.high < math.inf else f"{option.low} or more"
            )
            raise SettingsError(f"{setting.name} must be {noun}, {limit}; it is {value!r}.")
    return option.kind(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _codes(name: str, given: Any) -> tuple[float, ...]:
    codes = list(given) if isinstance(given, Iterable) else [given]
    if not all(map(_is_number, codes)):
        raise SettingsError(
            f"The missing-value codes of {name!r} must be numbers, such as -999; not {given!r}."
        )
    return tuple(map(float, codes))


def _range(name: str, given: Any) -> tuple[float | None, float | None]:
    ends = list(given) if isinstance(given, Iterable) else []
    if len(ends) != 2 or not all(end in (None, -math.inf, math.inf) or _is_number(end) for end in ends):
        raise SettingsError(
            f"The valid range of {name!r} must be a lowest and a highest number, such as (0, 100), "
            f"with None for an open end; not {given!r}."
        )
    low, high = (float(end) if _is_number(end) else None for end in ends)
    if low is not None and high is not None and low > high:
        raise SettingsError(f"The valid range of {name!r} runs from {low:g} down to {high:g}. Swap its ends.")
    return low, high
