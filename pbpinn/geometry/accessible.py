"""Where the centre of a solvent probe can be. The solvent-excluded solute is all that no such probe overlaps.

The centre moves on the atoms' spheres widened by the probe radius, along *arcs* where the probe touches two atoms,
and stops at *corners* where it touches three (Connolly, J. Appl. Cryst. 16, 548, 1983).
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from pbpinn.arrays import Bools, Floats, Ints
from pbpinn.geometry.balls import Balls
from pbpinn.geometry.contour import box_points
from pbpinn.geometry.power import directions, dots, lengths, regular_triangulation

_ROUNDING = 1e-7
"""A power this little below 0 still counts as on the sphere."""
_ARC_STEP = 0.12
"""Radians between the points through which the nearest arc is found."""


@dataclass(frozen=True, eq=False)
class Arcs:
    """Each arc's two atoms, its circle, the unit vectors to its middle and along it there, and half its angle."""

    atoms: Ints
    centres: Floats
    radii: Floats
    middles: Floats
    tangents: Floats
    half_angles: Floats

    def at(self, arc: Ints, angle: Floats) -> Floats:
        """The points at these angles from the arcs' middles."""
        outward = np.cos(angle)[:, None] * self.middles[arc] + np.sin(angle)[:, None] * self.tangents[arc]
        return np.asarray(self.centres[arc] + self.radii[arc, None] * outward)

    def closest(self, arc: Ints, points: Floats) -> Floats:
        offsets = points - self.centres[arc]
        angle = np.arctan2(dots(offsets, self.tangents[arc]), dots(offsets, self.middles[arc]))
        return self.at(arc, np.clip(angle, -self.half_angles[arc], self.half_angles[arc]))


class AccessibleSurface:
    """The exact surface that the probe's centre traces on the atoms, that of buried cavities included."""

    def __init__(self, atoms: Balls, probe: float) -> None:
        self.atoms, self.probe = atoms, probe
        self._widened = atoms.widened(probe)
        tetrahedra = np.sort(regular_triangulation(self._widened)[0], axis=1)
        self.corners, self.corner_atoms = self._find_corners(_simplices(tetrahedra, 3, len(atoms)))
        self.arcs = self._find_arcs(_simplices(tetrahedra, 2, len(atoms)))
        steps = np.ceil(2 * self.arcs.half_angles / _ARC_STEP).astype(int)
        self._arc_of, (step,) = box_points(0 * steps[:, None], steps[:, None])
        # Ends are drawn in a little, so that of the arcs at a corner the one that leads towards a point is nearest.
        angles = 0.999 * self.arcs.half_angles[self._arc_of] * (2 * step / steps[self._arc_of] - 1)
        self._arc_tree = KDTree(self.arcs.at(self._arc_of, angles))

    def is_free(self, points: Floats) -> Bools:
        """Whether a probe centred at each point overlaps no atom."""
        return np.isinf(self._widened.power(points, -_ROUNDING))

    def nearest_atom(self, points: Floats) -> Ints:
        return self.atoms.nearest(points)

    def near_arc(self, points: Floats, distance: float) -> Bools:
        """A quick test that is true only within `distance` of an arc, and misses only points very near that limit."""
        return np.asarray(np.isfinite(self._arc_tree.query(points, distance_upper_bound=distance)[0]))

    def nearest_probe(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """For each point: the nearest centre of a touching probe, the solute's outward normal under that probe,
        and how deep the point lies in the solute (negative in the solvent)."""
        atom = self.nearest_atom(points)
        offsets, reach = points - self.atoms.centres[atom], self._widened.radii[atom]
        normals, distances = directions(offsets), reach - lengths(offsets)
        probes = self.atoms.centres[atom] + reach[:, None] * normals
        blocked = np.flatnonzero(~self.is_free(np.where(distances[:, None] > 0, probes, points)))
        if len(blocked) and len(self._arc_of):
            arc = self._arc_of[self._arc_tree.query(points[blocked])[1]]
            probes[blocked] = self.arcs.closest(arc, points[blocked])
            offsets = probes[blocked] - points[blocked]
            normals[blocked], distances[blocked] = directions(offsets), lengths(offsets)
        return probes, normals, distances - self.probe

    def _find_corners(self, triples: Ints) -> tuple[Floats, Ints]:
        centres, squares = self._widened.centres[triples], self._widened.radii[triples] ** 2
        a, b = centres[:, 1] - centres[:, 0], centres[:, 2] - centres[:, 0]
        normal = np.cross(a, b)
        size = np.maximum(dots(normal, normal), 1e-30)
        along_a = (dots(a, a) + squares[:, 0] - squares[:, 1]) / (2 * size)
        along_b = (dots(b, b) + squares[:, 0] - squares[:, 2]) / (2 * size)
        foot = np.cross(along_a[:, None] * b - along_b[:, None] * a, normal)
        height = squares[:, 0] - dots(foot, foot)
        meet = (height > 0) & (size > 1e-16)
        foot, rise = (centres[:, 0] + foot)[meet], normal[meet] * np.sqrt(height[meet] / size[meet])[:, None]
        corners = np.vstack([foot + rise, foot - rise])
        free = self.is_free(corners)
        return corners[free], np.tile(triples[meet], (2, 1))[free]

    def _find_arcs(self, pairs: Ints) -> Arcs:
        """Cut each circle in which two widened spheres meet at its corners, and keep the pieces that are free."""
        centres, squares = self._widened.centres[pairs], self._widened.radii[pairs] ** 2
        apart = np.maximum(lengths(centres[:, 1] - centres[:, 0]), 1e-30)
        along = (apart**2 + squares[:, 0] - squares[:, 1]) / (2 * apart)
        meet = squares[:, 0] > along**2
        pairs, axes = pairs[meet], directions(centres[meet, 1] - centres[meet, 0])
        radii = np.sqrt(squares[meet, 0] - along[meet] ** 2)
        middles = centres[meet, 0] + along[meet, None] * axes
        first = directions(np.cross(axes, np.eye(3)[np.abs(axes).argmin(axis=1)]))
        second = np.cross(axes, first)

        key = np.array([len(self.atoms), 1])
        sides = np.vstack([self.corner_atoms[:, side] for side in ([0, 1], [0, 2], [1, 2])])
        circle = np.minimum(np.searchsorted(pairs @ key, sides @ key), len(pairs) - 1)
        offsets = np.tile(self.corners, (3, 1)) - middles[circle]
        start = np.arctan2(dots(offsets, second[circle]), dots(offsets, first[circle]))
        uncut = np.setdiff1d(np.arange(len(pairs)), circle)
        circle, start = np.concatenate([circle, uncut]), np.pad(start, (0, len(uncut)))
        order = np.lexsort([start, circle])
        circle, start = circle[order], start[order]
        is_last = circle != np.append(circle[1:], -1)[: len(circle)]
        end = np.where(is_last, start[np.searchsorted(circle, circle)] + 2 * np.pi, np.roll(start, -1))

        angle = (start + end)[:, None] / 2
        outward = np.cos(angle) * first[circle] + np.sin(angle) * second[circle]
        free = self.is_free(middles[circle] + radii[circle, None] * outward) & (end > start)
        circle, outward = circle[free], outward[free]
        tangents = np.cross(axes[circle], outward)
        return Arcs(pairs[circle], middles[circle], radii[circle], outward, tangents, (end - start)[free] / 2)


def _simplices(tetrahedra: Ints, size: int, count: int) -> Ints:
    """The distinct edges (size 2) or triangles (3) among the first `count` points, in lexical order."""
    rows = np.vstack([tetrahedra[:, list(part)] for part in combinations(range(4), size)])
    rows = rows[rows[:, -1] < count]
    return np.asarray(rows[np.unique(np.ravel_multi_index(tuple(rows.T), (count,) * size), return_index=True)[1]])
