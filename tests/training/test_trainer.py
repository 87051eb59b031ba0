import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pbpinn.errors import InputError, TrainingError
from pbpinn.training.gradient import learning_rate
from pbpinn.training.levenberg import Damping
from pbpinn.training.options import Norm, Schedule, TrainingOptions, Weighting
from pbpinn.training.problem import Linearisation
from pbpinn.training.trainer import Stop, train


class Tug:
    """x is pulled to 0 and to 1. The weighted minimum is Λ_right / (Λ_left + Λ_right)."""

    def __init__(self, *trials):
        self.x = torch.full((*trials, 1), 3.0, dtype=torch.float64)

    def parameters(self):
        return [self.x]

    def residuals(self):
        return {"left": self.x + 0, "right": self.x - 1}

    def linearise(self, residuals):
        return Linearisation(dict.fromkeys(residuals, self.x.new_ones(1, 1)), lambda step: [step])


class Sinh:
    """sinh x = target in float32, along multiples of the Newton direction. Records what it is asked."""

    def __init__(self, target, lengths=(1.0,)):
        self.target = torch.tensor(target)
        self.x = torch.zeros_like(self.target)
        self.lengths = torch.tensor(lengths)
        self.calls = []

    def parameters(self):
        return [self.x]

    def residuals(self):
        self.calls.append("residuals")
        self.last = {"equation": self.x.sinh() - self.target}
        return self.last

    def linearise(self, residuals):
        assert residuals is self.last
        assert not torch.is_grad_enabled()
        self.calls.append("linearise")
        directions = (-residuals["equation"] / self.x.cosh())[:, None] * self.lengths
        return Linearisation({"equation": self.x.cosh()[:, None] * directions}, lambda step: [directions @ step])


@pytest.mark.parametrize("optimizer", ["lm", "lbfgs"])
@pytest.mark.parametrize("weighting", ["normal", "uniform-decay", "normal-softadapt"])
def test_each_step_minimises_the_loss_under_its_own_weights(optimizer, weighting):
    problem = Tug()
    run = train(
        problem,
        TrainingOptions(weighting, optimizer),
        6,
        lambda step: step.log.update(x=problem.x.item()),
        Damping(0),
    )
    left, right = run.history["weight_left"], run.history["weight_right"]
    assert run.stop is Stop.BUDGET
    assert len(set(left)) == 6
    np.testing.assert_allclose(run.history["x"], right / (left + right), rtol=1e-6)
    np.testing.assert_allclose(run.history["loss_left"], run.history["x"] ** 2)


def test_adam_follows_its_formula_under_each_trials_own_weights():
    problem = Tug(3)
    history = train(problem, TrainingOptions("uniform", "adam"), 10).history
    x, first, second = np.full(3, 3.0), 0, 0
    for t, rate in enumerate([1e-2] * 2 + [2e-3] * 6 + [5e-4] * 2, start=1):
        gradient = 2 * x * history["weight_left"][t - 1] + 2 * (x - 1) * history["weight_right"][t - 1]
        first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
        x = x - rate * first / (1 - 0.9**t) / (np.sqrt(second / (1 - 0.999**t)) + 1e-7)
    assert len(set(x)) == 3
    np.testing.assert_allclose(problem.x.detach()[:, 0], x, rtol=1e-12)


def test_schedules_have_the_papers_rates():
    piecewise = [learning_rate(Schedule.PIECEWISE, step, 10_000) for step in (0, 1999, 2000, 7999, 8000)]
    assert piecewise == [1e-2, 1e-2, 2e-3, 2e-3, 5e-4]
    cyclical = [learning_rate(Schedule.CYCLICAL, step, 10_000) for step in (0, 25, 125, 250)]
    assert cyclical == pytest.approx([5e-4, 2.4e-3, 1e-2, 5e-4])


@pytest.mark.parametrize("optimizer", ["lm", "adam", "lbfgs"])
def test_lra_sees_each_terms_gradient(optimizer):
    history = train(Tug(), TrainingOptions("lra", optimizer), 1).history
    assert history["weight_left"][0] == 1
    assert history["weight_right"][0] == pytest.approx(0.9 + 0.1 * 6 / 4)


@pytest.mark.parametrize("optimizer", ["lm", "lbfgs"])
def test_an_overflowing_trial_step_is_only_a_rejection(optimizer):
    problem = Sinh([500.0, -300.0])
    run = train(problem, TrainingOptions(optimizer=optimizer), 60, damping=Damping(0))
    assert run.stop is Stop.STALLED
    np.testing.assert_allclose(problem.x.detach(), np.arcsinh([500, -300]), rtol=1e-5)
    assert torch.equal(problem.last["equation"], problem.x.sinh() - problem.target)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([0.0, 1e-9, -1.0, 1.0, 1.0000001, 1e6]), max_size=6))
def test_zero_dependent_and_badly_scaled_directions_still_give_newtons_steps(lengths):
    problem = Sinh([0.5, -0.2, 0.9], [3.0, *lengths])
    train(problem, TrainingOptions(), 3, damping=Damping(0))
    assert problem.calls == ["residuals"] + 3 * ["linearise", "residuals"]
    np.testing.assert_allclose(problem.x, np.arcsinh([0.5, -0.2, 0.9]), atol=1e-5)


def test_a_solved_problem_stalls_with_an_empty_history():
    run = train(Sinh([0.0]), TrainingOptions(), 5)
    assert (run.stop, len(run.history), run.history.terms) == (Stop.STALLED, 0, ["equation"])


def test_the_monitor_stops_the_run_and_options_override_the_budget():
    run = train(Tug(), TrainingOptions(), 9, lambda step: step.number == 4)
    assert (run.stop, len(run.history)) == (Stop.MONITOR, 4)
    run = train(Tug(), TrainingOptions(steps=2), 9)
    assert (run.stop, len(run.history)) == (Stop.BUDGET, 2)


@pytest.mark.parametrize("optimizer", ["lm", "adam", "lbfgs"])
def test_a_loss_that_is_not_finite_raises(optimizer):
    with pytest.raises(TrainingError, match="equation is not finite"):
        train(Sinh([float("nan")]), TrainingOptions(optimizer=optimizer), 3)


@pytest.mark.parametrize("optimizer", ["lm", "lbfgs"])
def test_only_adam_takes_a_batch(optimizer):
    with pytest.raises(InputError, match="one trial at a time"):
        train(Tug(2), TrainingOptions(optimizer=optimizer), 3)


@pytest.mark.parametrize("weighting", Weighting)
def test_the_seed_fixes_the_run(weighting):
    first, second = (train(Tug(2), TrainingOptions(weighting, "adam", seed=5), 5).history for _ in range(2))
    np.testing.assert_array_equal(first.standard_loss, second.standard_loss)


@pytest.mark.parametrize("norm", Norm)
def test_adam_descends_under_every_norm(norm):
    loss = train(Tug(), TrainingOptions("fixed", "adam", norm), 10).history.standard_loss
    assert (np.diff(loss) < 0).all()


def test_levenberg_marquardt_imports_neither_dynamo_nor_scipy():
    script = """
import sys, torch
from types import SimpleNamespace
from pbpinn.training.options import TrainingOptions
from pbpinn.training.problem import Linearisation
from pbpinn.training.trainer import train
x = torch.ones(2)
problem = SimpleNamespace(
    parameters=lambda: [x],
    residuals=lambda: {"a": x + 1},
    linearise=lambda _: Linearisation({"a": torch.eye(2)}, lambda step: [step]),
)
assert len(train(problem, TrainingOptions("lra"), 2).history) == 2
assert not {"torch._dynamo", "scipy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
