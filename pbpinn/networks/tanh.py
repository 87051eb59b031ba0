"""A fully connected tanh network that carries its input derivatives forward with it.

A layer's activations are shaped (*trials, neurons, channels, points). The channels are the value, the slope along
each input, and the sum of the second derivatives along the first few inputs. With t = tanh z and s = 1 - t²,

    value t,      slope_i s z_i,      curvature s z'' - 2 t s Σ z_i².

The reverse pass needs only those activations, and gives a loss's gradient or one Jacobian row for each point,
at a fraction of the cost of nested autograd.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor


class Jet(NamedTuple):
    """A function and its derivatives at some points, each shaped (*trials, points)."""

    value: Tensor
    slopes: tuple[Tensor, ...]
    laplacian: Tensor
    """Over the network's space inputs."""

    @classmethod
    def from_channels(cls, channels: Tensor) -> Self:
        value, *slopes, laplacian = channels.unbind(-2)
        return cls(value, tuple(slopes), laplacian)


class TanhNetwork(torch.nn.Module):
    """One scalar network for each trial, all in `weights`, shaped (*trials, parameters).

    The box from `low` to `high` is mapped onto [-1, 1]. The first `space` inputs enter the Laplacian.
    """

    centre: Tensor
    half_width: Tensor

    def __init__(
        self,
        low: Tensor,
        high: Tensor,
        hidden: Sequence[int],
        generator: torch.Generator,
        trials: tuple[int, ...] = (),
        space: int = 1,
    ) -> None:
        super().__init__()
        self._space = space
        self._shapes = [(after, before) for before, after in pairwise([len(low), *hidden, 1])]
        self._sizes = [size for rows, columns in self._shapes for size in (rows * columns, rows)]
        self.register_buffer("centre", (low + high) / 2)
        self.register_buffer("half_width", (high - low) / 2)
        self.weights = torch.nn.Parameter(low.new_zeros(*trials, sum(self._sizes)))
        for matrix, _ in self.layers(self.weights.detach()):
            matrix.normal_(0, (2 / sum(matrix.shape[-2:])) ** 0.5, generator=generator)  # Glorot

    def layers(self, weights: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Views of each layer's matrix (*trials, out, in) and bias (*trials, out, 1)."""
        parts = weights.split(self._sizes, -1)
        return [
            (matrix.unflatten(-1, shape), bias[..., None])
            for shape, matrix, bias in zip(self._shapes, parts[::2], parts[1::2], strict=True)
        ]

    def forward(self, points: Tensor) -> Tensor:
        """The values (*trials, n) at points (n, inputs), in plain operations that autograd can nest."""
        values = ((points - self.centre) / self.half_width).mT
        *hidden, (matrix, bias) = self.layers(self.weights)
        for inner, offset in hidden:
            values = torch.tanh(inner @ values + offset)
        return (matrix @ values + bias).squeeze(-2)

    def lift(self, points: Tensor) -> Tensor:
        """The input layer's activations at points (*trials, n, inputs). They do not change in training."""
        *trials, count, inputs = points.shape
        lifted = points.new_zeros(*trials, inputs, inputs + 2, count)
        lifted[..., 0, :] = ((points - self.centre) / self.half_width).mT
        lifted[..., 1:-1, :] = torch.diag(1 / self.half_width)[..., None]
        return lifted

    def channels(self, lifted: Tensor) -> Tensor:
        """The output's channels (*trials, channels, n), differentiable once in the weights."""
        channels: Tensor = _Channels.apply(self.weights, self, lifted)  # type: ignore[no-untyped-call]
        return channels

    def jacobian(self, equation: Callable[..., Tensor], *lifted: Tensor) -> Tensor:
        """The Jacobian (n, parameters) of `equation(jet, ...)`, whose row k reads point k of each lifted set."""
        tapes = [self._sweep(part) for part in lifted]
        with torch.enable_grad():
            outputs = [tape.pop()[0].requires_grad_() for tape in tapes]
            seeds = torch.autograd.grad(equation(*map(Jet.from_channels, outputs)).sum(), outputs)
        rows = self.weights.new_zeros(len(self.weights), lifted[0].shape[-1])
        blocks = rows.split(self._sizes)
        for tape, seed in zip(tapes, seeds, strict=True):
            for layer, adjoint in self._reverse(tape, seed[None]):
                block = blocks[2 * layer].unflatten(0, self._shapes[layer])
                for left, right in zip(adjoint.unbind(1), tape[layer].unbind(1), strict=True):
                    block.addcmul_(left[:, None], right)
                blocks[2 * layer + 1].add_(adjoint[:, 0])
        return rows.T

    def _sweep(self, lifted: Tensor) -> list[Tensor]:
        """Every layer's activations, from the input to the output."""
        tape = [lifted]
        for matrix, bias in self.layers(self.weights.detach()):
            active = (matrix @ tape[-1].flatten(-2)).unflatten(-1, lifted.shape[-2:])
            value, *slopes, curvature = active.unbind(-2)
            value += bias
            tape.append(active)
            if len(tape) <= len(self._shapes):
                value.mul_(2).sigmoid_().mul_(2).sub_(1)  # tanh, several times faster than torch's
                for slope in slopes[: self._space]:
                    curvature.addcmul_(value * slope, slope, value=-2)
                active[..., 1:, :].mul_(_tanh_slope(value)[..., None, :])
        return tape

    def _reverse(self, tape: list[Tensor], adjoint: Tensor) -> Iterator[tuple[int, Tensor]]:
        """From the last layer to the first: the derivative by the layer's pre-activations."""
        for layer, (matrix, _) in reversed(list(enumerate(self.layers(self.weights.detach())))):
            yield layer, adjoint
            if layer == 0:
                return
            adjoint = (matrix.mT @ adjoint.flatten(-2)).unflatten(-1, adjoint.shape[-2:])
            value, *slopes, curvature = tape[layer].unbind(-2)
            by_value, *by_slopes, by_curvature = adjoint.unbind(-2)
            overlap = by_curvature * curvature
            for by_slope, slope in zip(by_slopes, slopes, strict=True):
                overlap.addcmul_(by_slope, slope)
            crossed = [by_curvature * slope for slope in slopes[: self._space]]
            adjoint *= _tanh_slope(value)[..., None, :]
            by_value.addcmul_(value, overlap, value=-2)
            for cross, slope, by_slope in zip(crossed, slopes, by_slopes, strict=False):
                by_value.addcmul_(cross, slope, value=-2)
                by_slope.addcmul_(cross, value, value=-4)


def _tanh_slope(value: Tensor) -> Tensor:
    return torch.addcmul(value.new_ones(()), value, value, value=-1)


class _Channels(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weights: Tensor, network: TanhNetwork, lifted: Tensor) -> Tensor:
        *context.tape, output = network._sweep(lifted)
        context.network = network
        return output.squeeze(-3).clone()

    @staticmethod
    def backward(context: Any, seed: Tensor) -> tuple[Tensor, None, None]:
        parts = []
        for layer, adjoint in context.network._reverse(context.tape, seed.unsqueeze(-3)):
            parts.append(adjoint[..., 0, :].sum(-1))
            parts.append((adjoint.flatten(-2) @ context.tape[layer].flatten(-2).mT).flatten(-2))
        return torch.cat(parts[::-1], -1), None, None
