import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pbpinn.networks.tanh import Jet, TanhNetwork

quick = settings(max_examples=15, deadline=None, derandomize=True)
shapes = given(st.integers(1, 3), st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(1, 3))


def make(inputs, hidden, space, trials=()):
    generator = torch.Generator().manual_seed(0)
    high = torch.arange(1.0, inputs + 1, dtype=torch.float64)
    network = TanhNetwork(-high / 2, high, hidden, generator, trials, min(space, inputs))
    network.weights.data.normal_(generator=generator)
    return network, torch.randn(5, inputs, generator=generator, dtype=torch.float64)


def by_autograd(network, points, space):
    def gradient(values):
        return torch.autograd.grad(values.sum(), points, create_graph=True)[0]

    points = points.clone().requires_grad_()
    value = network(points)
    slopes = gradient(value).unbind(1)
    return Jet(value, slopes, sum(gradient(slope)[:, axis] for axis, slope in enumerate(slopes[:space])))


def equation(jet):
    return jet.value * jet.slopes[0] + jet.slopes[-1] ** 2 + jet.laplacian.sin()


@quick
@shapes
def test_derivatives_gradient_and_jacobian_match_autograd(inputs, hidden, space):
    network, points = make(inputs, hidden, space)
    expected = by_autograd(network, points, space)
    jet = Jet.from_channels(network.channels(network.lift(points)))
    torch.testing.assert_close(tuple(jet), tuple(expected))

    rows = torch.stack([torch.autograd.grad(row, network.weights, retain_graph=True)[0] for row in equation(expected)])
    torch.testing.assert_close(network.jacobian(equation, network.lift(points)), rows)
    for _ in range(2):  # LRA runs the reverse pass more than once.
        gradient = torch.autograd.grad(equation(jet).sum(), network.weights, retain_graph=True)[0]
        torch.testing.assert_close(gradient, rows.sum(0))


@quick
@shapes
def test_a_batch_is_its_trials_side_by_side(inputs, hidden, space):
    def gradient(network, points):
        residual = equation(Jet.from_channels(network.channels(network.lift(points))))
        return torch.autograd.grad(residual.square().sum(), network.weights)[0]

    batch, points = make(inputs, hidden, space, (3,))
    single, _ = make(inputs, hidden, space)
    single.weights.data = batch.weights.data[1]
    torch.testing.assert_close(batch(points)[1], single(points))
    torch.testing.assert_close(gradient(batch, points.expand(3, -1, -1))[1], gradient(single, points))


def test_one_neuron_by_hand():
    network, _ = make(1, [1], 1)
    network.weights.data = torch.tensor([1.5, 0.5, 3, 1], dtype=torch.float64)  # On [-1/2, 1]: 3 tanh 2x + 1.
    t = np.tanh(0.6)
    channels = network.channels(network.lift(torch.tensor([[0.3]], dtype=torch.float64)))
    np.testing.assert_allclose(channels.detach()[:, 0], [3 * t + 1, 6 * (1 - t**2), -24 * t * (1 - t**2)])
