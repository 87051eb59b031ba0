"""A quadrature rule on the exact solvent-excluded surface: its convex, saddle and concave patches."""

from dataclasses import dataclass

import numpy as np

from pbpinn.arrays import Bools, Floats
from pbpinn.geometry.accessible import AccessibleSurface
from pbpinn.geometry.contour import box_points
from pbpinn.geometry.power import directions, dots, lengths


@dataclass(frozen=True, eq=False)
class SurfacePoints:
    """Points, outward normals, the area that each stands for, and whether it is off the atoms."""

    points: Floats
    normals: Floats
    areas: Floats
    reentrant: Bools


def sample_patches(surface: AccessibleSurface, spacing: float) -> SurfacePoints:
    """Points about `spacing` apart. Those off the atoms move and turn with the molecule."""
    parts = [_convex(surface, spacing), _saddles(surface, spacing), _concave(surface, spacing)]
    probes, normals, areas = (np.concatenate(column) for column in zip(*parts, strict=True))
    points = probes - surface.probe * normals
    reentrant = np.arange(len(points)) >= len(parts[0][0])
    kept = areas > 0
    kept[reentrant] &= ~surface.near_arc(points[reentrant], 0.995 * surface.probe)  # cut away by another probe
    return SurfacePoints(points[kept], normals[kept], areas[kept], reentrant[kept])


def _convex(surface: AccessibleSurface, spacing: float) -> tuple[Floats, Floats, Floats]:
    """Fibonacci spirals on the atoms that have an arc; the others are buried or stand alone."""
    exposed = np.unique(surface.arcs.atoms)
    centres, radii = surface.atoms.centres[exposed], surface.atoms.radii[exposed]
    counts = np.ceil(4 * np.pi * (radii / (1.25 * spacing)) ** 2 + 8.5).astype(int)
    atom, (rank,) = box_points(0 * counts[:, None], counts[:, None] - 1)
    z, angle = 1 - (2 * rank + 1) / counts[atom], rank * np.pi * (3 - np.sqrt(5))
    normals = np.column_stack([np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z])
    probes = centres[atom] + (radii[atom, None] + surface.probe) * normals
    free = surface.is_free(probes)
    return probes[free], normals[free], (4 * np.pi * radii**2 / counts)[atom[free]]


def _saddles(surface: AccessibleSurface, spacing: float) -> tuple[Floats, Floats, Floats]:
    """The midpoint rule along each arc and across it, from one atom's contact to the other's."""
    arcs, probe = surface.arcs, surface.probe
    ends = surface.atoms.centres[arcs.atoms] - arcs.centres[:, None]
    axes = directions(ends[:, 1] - ends[:, 0])
    tilts = np.arctan2(dots(ends, axes[:, None]), arcs.radii[:, None])
    width = tilts[:, 1] - tilts[:, 0]
    widest = arcs.radii - probe * np.cos(tilts).min(axis=1)
    counts = np.ceil(np.column_stack([2 * arcs.half_angles * widest, probe * width]) / spacing).astype(int)
    arc, (along, across) = box_points(0 * counts, counts - 1)
    probes = arcs.at(arc, arcs.half_angles[arc] * ((2 * along + 1) / counts[arc, 0] - 1))
    tilt = tilts[arc, 0] + width[arc] * (across + 0.5) / counts[arc, 1]
    normals = np.cos(tilt)[:, None] * directions(probes - arcs.centres[arc]) - np.sin(tilt)[:, None] * axes[arc]
    from_axis = arcs.radii[arc] - probe * np.cos(tilt)
    return probes, normals, from_axis * (2 * arcs.half_angles * probe * width)[arc] / counts[arc].prod(axis=1)


def _concave(surface: AccessibleSurface, spacing: float) -> tuple[Floats, Floats, Floats]:
    """Each corner's spherical triangle, halved across its longest side until the pieces are small."""
    probes = surface.corners
    triangles = directions(probes[:, None] - surface.atoms.centres[surface.corner_atoms])
    while True:
        sides = lengths(np.roll(triangles, 1, axis=1) - np.roll(triangles, -1, axis=1))
        large = sides.max(axis=1, initial=0) * surface.probe > 2.2 * spacing
        if not large.any():
            break
        order = (sides[large].round(9).argmax(axis=1)[:, None] + np.arange(3)) % 3
        apex, a, b = np.take_along_axis(triangles[large], order[:, :, None], axis=1).transpose(1, 0, 2)
        halves = [np.stack([apex, end, directions(a + b)], axis=1) for end in (a, b)]
        triangles = np.concatenate([triangles[~large], *halves])
        probes = np.concatenate([probes[~large], probes[large], probes[large]])
    a, b, c = triangles.transpose(1, 0, 2)
    solid_angles = 2 * np.arctan2(np.abs(dots(a, np.cross(b, c))), 1 + dots(a, b) + dots(b, c) + dots(c, a))
    return probes, directions(a + b + c), surface.probe**2 * solid_angles
