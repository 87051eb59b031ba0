"""The condition on the lattice neurons, tested against each of them (a Galerkin, or variational, residual).

    ∫ ε grad g · grad v + ∫ k² m sinh(g) v = 4π lB Σ σ_n v(x_n)        for every lattice neuron v

The σ_n are the flux at the interface points. The integrals take one Gauss point in each octant of each cell,
weighted by how much of the octant is solute, solvent and open to ions.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from pbpinn.arrays import Floats
from pbpinn.geometry.occupancy import OCTANTS
from pbpinn.geometry.tiles import CELLS, GAUSS, NODES
from pbpinn.networks.lattice import LatticeNeurons, spline_pieces
from pbpinn.physics.medium import Medium

_SHIFT = 0.3
"""Keeps a tile from answering for wavelengths that the coarser levels hold."""


def along(axis: int, matrix: Tensor, values: Tensor) -> Tensor:
    """Apply a matrix along one of the three space axes of (i, j, k, tiles)."""
    before = values.shape[:axis]
    product = matrix @ values.reshape(math.prod(before), values.shape[axis], -1)
    return product.view(*before, len(matrix), *values.shape[axis + 1 :])


def along_all(matrix: Tensor, values: Tensor) -> Tensor:
    return along(2, matrix, along(1, matrix, along(0, matrix, values)))


def _gauss_tables() -> tuple[Tensor, Tensor]:
    """(OCTANTS, NODES): the splines and their slopes, per cell width, at the Gauss points along a tile's edge."""
    fraction = torch.tensor(GAUSS, dtype=torch.float64)
    pieces = torch.stack([spline_pieces(fraction), torch.stack([fraction - 1, 1 - 2 * fraction, fraction])]).mT
    tables = pieces.new_zeros(2, OCTANTS, NODES)
    for cell in range(CELLS):
        tables[:, 2 * cell : 2 * cell + 2, cell : cell + 3] = pieces
    return tables[0], tables[1]


def _tile_modes() -> tuple[Tensor, Tensor]:
    """The Laplacian on one tile's splines: its eigenvectors along an edge, and its eigenvalues in the cube."""
    gap = np.minimum(np.abs(np.subtract.outer(range(NODES), range(NODES))), 3)
    mass, stiffness = np.array([66, 26, 1, 0])[gap] / 120, np.array([6, -2, -1, 0])[gap] / 6
    root = np.linalg.inv(np.linalg.cholesky(mass))
    line, vectors = np.linalg.eigh(root @ stiffness @ root.T)
    shared = np.where((np.arange(NODES) < 2) | (np.arange(NODES) >= CELLS), 0.5, 1)
    return torch.tensor(vectors.T @ root * np.sqrt(shared)), torch.tensor(line[:, None, None] + line[:, None] + line)


class Solvent:
    """The left-hand side above, its derivative, and a multilevel approximation of that derivative's inverse."""

    def __init__(self, lattice: LatticeNeurons, solute: Floats, ion_free: Floats, medium: Medium) -> None:
        """`solute` and `ion_free` are the fractions of the finest tiles' octants."""
        self.lattice, self.medium, like = lattice, medium, lattice.weights
        tiles = lattice.tiles
        self.values, self.slopes = (table.to(like) for table in _gauss_tables())
        self.modes, eigenvalues = (table.to(like) for table in _tile_modes())
        self.damping = (eigenvalues + _SHIFT).rsqrt()[..., None]
        # A point counts only in the finest tile around it.
        leaf = np.ones((2, 1, 2, 1, 2, 1, len(tiles)), np.float32)
        for level, above in enumerate(lattice.levels[1:]):
            parent, octant = tiles.parents(level)
            leaf[octant[:, 0], 0, octant[:, 1], 0, octant[:, 2], 0, parent + above.start] = 0
        spacings = torch.as_tensor(tiles.spacings()).to(like)
        volumes = (torch.as_tensor(leaf).to(like) * spacings**3 / 8).expand(2, CELLS, 2, CELLS, 2, CELLS, -1)
        volumes = volumes.reshape(OCTANTS, OCTANTS, OCTANTS, -1)
        finest = lattice.levels[0]
        dielectric, self.ions = volumes * medium.eps_out, volumes * medium.screening
        dielectric[..., finest] *= 1 - (1 - medium.eps_in / medium.eps_out) * torch.as_tensor(solute).to(like)
        self.ions[..., finest] *= 1 - torch.as_tensor(ion_free).to(like)
        self.open = (self.ions > 0).to(like)
        self.stiffness = dielectric / spacings**2
        self.spacings = like.new_zeros(len(like) + 1).scatter_(0, lattice.nodes.flatten(), spacings.repeat(NODES**3))[
            1:
        ]
        self.mean_dielectric = self.test(dielectric) / self.spacings**3
        self.scaling = self._scaling(self.ions)

    def at_points(self, coefficients: Tensor) -> Tensor:
        """The potential at the Gauss points."""
        return along_all(self.values, coefficients.view(NODES, NODES, NODES, -1))

    def test(self, weighted: Tensor) -> Tensor:
        """Σ over the Gauss points of these weighted values times each neuron."""
        return self.lattice.collect(along_all(self.values.T, weighted).flatten(0, 2))

    def _integrate(self, coefficients: Tensor, ion_term: Callable[[Tensor], Tensor]) -> Tensor:
        """∫ ε grad g · grad v + Σ ion_term(g) v for each tile's own splines v, one axis at a time."""
        value, slope, stiffness = self.values, self.slopes, self.stiffness
        nodes = coefficients.view(NODES, NODES, NODES, -1)
        g, g_x = along(0, value, nodes), along(0, slope, nodes)
        g, g_x, g_y = along(1, value, g), along(1, value, g_x), along(1, slope, g)
        f_x = along(2, value.T, along(2, value, g_x).mul_(stiffness))
        f_y = along(2, value.T, along(2, value, g_y).mul_(stiffness))
        f = along(2, slope.T, along(2, slope, g).mul_(stiffness))
        if self.medium.salt:
            f += along(2, value.T, ion_term(along(2, value, g)))
        f = along(1, value.T, f).add_(along(1, slope.T, f_y))
        return along(0, value.T, f).add_(along(0, slope.T, along(1, value.T, f_x))).flatten(0, 2)

    def response(self, coefficients: Tensor) -> Tensor:
        """The left-hand side, for each tile's own splines."""
        if self.medium.linear:
            return self._integrate(coefficients, lambda g: self.ions * g)
        return self._integrate(coefficients, lambda g: self.ions * torch.sinh(g * self.open))

    def linearise(self, coefficients: Tensor) -> tuple[Callable[[Tensor], Tensor], Callable[[Tensor], Tensor]]:
        """The derivative of the left-hand side in the neurons' weights at this potential, and its preconditioner."""
        ions, scaling = self.ions, self.scaling
        if self.medium.salt and not self.medium.linear:
            ions = ions * torch.cosh(self.at_points(coefficients) * self.open)
            scaling = self._scaling(ions)

        def derivative(weights: Tensor) -> Tensor:
            return self.lattice.collect(self._integrate(self.lattice.expand(weights), lambda g: g.mul_(ions)))

        def precondition(residual: Tensor) -> Tensor:
            modes = self._whiten(residual * scaling).mul_(self.damping)
            return self.lattice.scatter(along_all(self.modes.T, modes)) * scaling

        return derivative, precondition

    def ion_charges(self, coefficients: Tensor) -> Tensor:
        """The mobile ions' charge in each tile, in e."""
        g = self.at_points(coefficients) * self.open
        density = self.ions * (g if self.medium.linear else torch.sinh(g))
        return -density.sum((0, 1, 2)) / (4 * math.pi * self.medium.bjerrum)

    def ion_energy(self, coefficients: Tensor) -> Tensor:
        """k²/(4π lB) ∫ m (½ g sinh g - cosh g + 1) in kT: what the nonlinear equation adds to ½ Σ q φ."""
        if self.medium.linear or not self.medium.salt:
            return coefficients.new_zeros(())
        g = self.at_points(coefficients) * self.open
        density = self.ions * (g * torch.sinh(g) / 2 - torch.cosh(g) + 1)
        return density.sum((0, 1, 2)).double().sum() / (4 * math.pi * self.medium.bjerrum)

    def _scaling(self, ions: Tensor) -> Tensor:
        return (self.spacings * self.mean_dielectric + self.test(ions)).rsqrt()

    def _whiten(self, residual: Tensor) -> Tensor:
        return along_all(self.modes, self.lattice.gather(residual).view(NODES, NODES, NODES, -1)) * self.damping

    def measure(self, residual: Tensor) -> Tensor:
        """A residual in units where its squared length is about the field energy of the error that it stands for."""
        return self._whiten(residual * self.scaling).flatten()
