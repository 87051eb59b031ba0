"""The union of balls that is the solute."""

from dataclasses import dataclass

import numpy as np

from pbpinn.arrays import Floats, Ints

_CANDIDATES = 6


@dataclass(frozen=True, eq=False)
class Balls:
    """Centres (n, 3) and positive radii (n,). They are the atoms' own only for the van der Waals surface."""

    centres: Floats
    radii: Floats

    def __len__(self) -> int:
        return len(self.radii)

    def select(self, which: Ints) -> "Balls":
        return Balls(self.centres[which], self.radii[which])

    def near(self, points: Floats, margin: float) -> tuple[Ints, Ints, Floats]:
        """Every (ball, point, distance to the centre) with the point within `margin` of the ball, sorted by ball."""
        from scipy.spatial import KDTree

        tree, found = KDTree(points), []
        # One search for each size class, so that a single huge ball does not widen everyone's search.
        size_class = np.ceil(2 * np.log2(self.radii + margin + 1))
        for size in np.unique(size_class):
            members = np.flatnonzero(size_class == size)
            reach = self.radii[members].max() + margin
            pairs = KDTree(self.centres[members]).sparse_distance_matrix(tree, reach, output_type="ndarray")
            ball = members[pairs["i"]]
            keep = pairs["v"] <= self.radii[ball] + margin
            found.append((ball[keep], pairs["j"][keep], pairs["v"][keep]))
        ball, point, distance = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(ball * len(points) + point)
        return ball[order], point[order], distance[order]

    def overlaps(self) -> tuple[Ints, Ints, Floats]:
        """Every ordered pair of distinct balls that overlap, with their distance, sorted by the first."""
        # Two balls overlap only within twice the larger radius, so the larger one finds the pair.
        first, second, distance = Balls(self.centres, 2 * self.radii).near(self.centres, 0)
        larger = (self.radii[first] > self.radii[second]) | (
            (self.radii[first] == self.radii[second]) & (first < second)
        )
        keep = larger & (distance < self.radii[first] + self.radii[second])
        first, second = np.r_[first[keep], second[keep]], np.r_[second[keep], first[keep]]
        order = np.argsort(first * len(self) + second)
        return first[order], second[order], np.tile(distance[keep], 2)[order]

    def outermost(self) -> Ints:
        """The balls that lie inside no other. Of identical balls, the first."""
        first, second, distance = self.overlaps()
        spare = self.radii[second] - self.radii[first] - distance
        identical = np.abs(self.radii[second] - self.radii[first]) + distance < 2e-6
        return np.setdiff1d(np.arange(len(self)), first[np.where(identical, second < first, spare > -1e-6)])

    def deepest(self, points: Floats, within: float = np.inf) -> tuple[Ints, Floats]:
        """The ball that each point lies deepest in, and its distance from that centre in radii (under 1: inside).

        A point more than `within` Å outside the union may get an arbitrary ball, at an infinite distance.
        """
        from scipy.spatial import KDTree

        # Lifted into a fourth dimension, the nearest centres are those of least |x - c|² - r².
        largest = self.radii.max()
        tree = KDTree(np.c_[self.centres, np.sqrt(largest**2 - self.radii**2)])
        ranks = list(range(1, _CANDIDATES + 1))
        lifted, ball = tree.query(
            np.c_[points, np.zeros(len(points))], ranks, distance_upper_bound=largest + within + 1e-6, workers=-1
        )
        ball = np.minimum(ball, len(self) - 1)
        squared = (lifted**2 - largest**2) / self.radii[ball] ** 2 + 1
        best = np.arange(len(points)), squared.argmin(axis=1)
        return ball[best], np.sqrt(np.maximum(squared[best], 0))

    def sides(self, points: Floats, skin: float = 2e-3) -> Floats:
        """The networks' input z: +1 at points more than `skin` Å inside a ball, -1 at all others."""
        ball, distance = self.deepest(points, within=0)
        return np.where(distance < 1 - skin / self.radii[ball], 1.0, -1.0)


def padded(rows: Ints, values: Ints, count: int) -> Ints:
    """A ragged list, given as values sorted by row, as a (count, longest) table filled out with -1."""
    lengths = np.bincount(rows, minlength=count)
    table = np.full((count, max(1, lengths.max())), -1)
    table[rows, np.arange(len(rows)) - (np.cumsum(lengths) - lengths)[rows]] = values
    return table
