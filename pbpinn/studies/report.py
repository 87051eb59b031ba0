"""What a study returns: metrics with their bounds, tables, and the data of its figures. Imports no torch."""

import csv
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pbpinn.arrays import Floats
from pbpinn.training.history import History

Cell = str | int | float | None


@dataclass(frozen=True)
class Metric:
    """`name` is its JSON key. With a `bound`, the study fails unless the value is at most that."""

    name: str
    value: float
    meaning: str
    bound: float | None = None

    @property
    def passed(self) -> bool:
        return self.bound is None or self.value <= self.bound


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True, eq=False)
class Curve:
    """`band` is a shaded range (low, high). A reference is drawn dashed, over the others."""

    label: str
    x: Floats
    y: Floats
    band: tuple[Floats, Floats] | None = None
    style: Literal["line", "reference", "markers"] = "line"


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    curves: Sequence[Curve]
    log: Literal["", "x", "y", "xy"] = ""


@dataclass(frozen=True, eq=False)
class Map:
    """Values (len(y), len(x)) in colour. A signed map is centred on zero."""

    title: str
    x_label: str
    y_label: str
    x: Floats
    y: Floats
    values: Floats
    signed: bool = False


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    rows: Sequence[Sequence[Plot | Map]]

    def points(self) -> Iterator[list[Cell]]:
        """Every point of every curve: panel, curve, x, y, low, high."""
        for plot in (panel for row in self.rows for panel in row if isinstance(panel, Plot)):
            for curve in plot.curves:
                band = curve.band or [[math.nan] * len(curve.x)] * 2
                for point in zip(curve.x, curve.y, *band, strict=True):
                    yield [plot.title, curve.label, *(_finite(float(value)) for value in point)]


@dataclass(frozen=True)
class Report:
    """`reference` says in words what the errors are measured against. `verdict` concludes a comparison."""

    study: str
    reference: str
    metrics: Sequence[Metric]
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
    settings: Mapping[str, Cell] = field(default_factory=dict)
    history: History | None = None
    verdict: str | None = None
    seconds: float = 0.0

    @property
    def passed(self) -> bool:
        return all(metric.passed for metric in self.metrics)

    def summary(self) -> dict[str, object]:
        """What `--json` prints. Each metric is a key of its own."""
        return {
            "study": self.study,
            "passed": self.passed,
            **{metric.name: _finite(metric.value) for metric in self.metrics},
            "bounds": {metric.name: metric.bound for metric in self.metrics if metric.bound is not None},
            "reference": self.reference,
            "settings": dict(self.settings),
            "tables": {
                table.name: [dict(zip(table.columns, map(_finite, row), strict=True)) for row in table.rows]
                for table in self.tables
            },
            "verdict": self.verdict,
            "seconds": round(self.seconds, 2),
        }

    def path(self, folder: Path, name: str, suffix: str) -> Path:
        return folder / f"{self.study}_{name}{suffix}"

    def write_csv(self, folder: Path) -> None:
        """One file for the metrics, the history, each table and each figure's curves."""
        metrics = ([metric.name, metric.value, metric.bound] for metric in self.metrics)
        _write(self.path(folder, "metrics", ".csv"), ["metric", "value", "bound"], metrics)
        for table in self.tables:
            _write(self.path(folder, table.name, ".csv"), table.columns, table.rows)
        for figure in self.figures:
            header = ["panel", "curve", "x", "y", "low", "high"]
            _write(self.path(folder, figure.name, "_curves.csv"), header, figure.points())
        if self.history is not None:
            self.history.write_csv(self.path(folder, "history", ".csv"))


def _finite(cell: Cell) -> Cell:
    """JSON has no NaN or infinity."""
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
