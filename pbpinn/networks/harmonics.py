"""Real regular solid harmonics: the activation functions of the atom neurons."""

import math

import torch
from torch import Tensor


def solid_harmonics(offsets: Tensor, degree: int) -> Tensor:
    """From offsets (rows, 3, points) to harmonics (rows, (degree + 1)², points), ordered by degree.

    They are polynomials that satisfy Laplace's equation, and are orthonormal in the mean over the unit sphere.
    """
    x, y, z = offsets.split(1, dim=1)
    squared = x * x + y * y + z * z
    cosine, sine = math.sqrt(3) * x, math.sqrt(3) * y
    shells = [torch.ones_like(x), torch.cat([sine, math.sqrt(3) * z, cosine], dim=1)]
    for n in range(2, degree + 1):
        m = torch.arange(1 - n, n, dtype=offsets.dtype, device=offsets.device)[:, None]
        lower = ((2 * n + 1) * ((n - 1) ** 2 - m * m) / ((2 * n - 3) * (n * n - m * m))).sqrt()[1:-1]
        inner = shells[-1] * z * ((4 * n * n - 1) / (n * n - m * m)).sqrt()
        inner[:, 1:-1].addcmul_(shells[-2] * squared, lower, value=-1)
        growth = math.sqrt((2 * n + 1) / (2 * n))
        cosine, sine = growth * (x * cosine - y * sine), growth * (x * sine + y * cosine)
        shells.append(torch.cat([sine, inner, cosine], dim=1))
    return torch.cat(shells[: degree + 1], dim=1)
