"""The per-step record of a training run. Imports no torch."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pbpinn.arrays import Floats
from pbpinn.errors import InputError


@dataclass(frozen=True, eq=False)
class History:
    """Columns shaped (steps, *trials), NaN where a step logged nothing.

    `weight_<term>` is the weight that entered the step, `loss_<term>` the term's unweighted loss after it.
    Any other column is a monitor's.
    """

    columns: dict[str, Floats]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, name: str) -> Floats:
        return self.columns[name]

    @property
    def terms(self) -> list[str]:
        return [name.removeprefix("loss_") for name in self.columns if name.startswith("loss_")]

    @property
    def standard_loss(self) -> Floats:
        """The unweighted sum of the terms: what runs with different weightings are compared by."""
        total: Floats = np.nansum([self[f"loss_{term}"] for term in self.terms], axis=0)
        return total

    @classmethod
    def from_rows(cls, rows: Sequence[Mapping[str, float | Floats]]) -> Self:
        columns: dict[str, Floats] = {}
        for index, row in enumerate(rows):
            for name, value in row.items():
                if name not in columns:
                    columns[name] = np.full((len(rows), *np.shape(value)), np.nan)
                columns[name][index] = value
        return cls(columns)

    @classmethod
    def concatenate(cls, runs: Iterable["History"]) -> Self:
        """Consecutive runs as one. A column that a run lacks is NaN there."""
        runs = list(runs)
        shapes = {name: column.shape[1:] for run in runs for name, column in run.columns.items()}
        return cls(
            {
                name: np.concatenate([run.columns.get(name, np.full((len(run), *shape), np.nan)) for run in runs])
                for name, shape in shapes.items()
            }
        )

    def write_csv(self, path: Path) -> None:
        """One row a step, numbered from 1, for a single trial. NaN is an empty cell."""
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["step", *self.columns])
            for step, row in enumerate(zip(*self.columns.values(), strict=True), start=1):
                writer.writerow([step, *("" if np.isnan(value) else repr(float(value)) for value in row)])

    @classmethod
    def read_csv(cls, path: Path) -> Self:
        try:
            with path.open(newline="", encoding="utf-8") as file:
                header, *rows = csv.reader(file)
            if header[:1] != ["step"]:
                raise ValueError("its first column is not 'step'")
            table = np.array([[float(cell or "nan") for cell in row] for row in rows]).reshape(len(rows), len(header))
        except (ValueError, csv.Error) as error:
            raise InputError(f"{path} is not a training history: {error}") from None
        return cls(dict(zip(header[1:], table.T[1:], strict=True)))
