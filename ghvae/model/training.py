"""Fit a GHVAE by Adam: its forecasts to the days that followed, and its test to known changes."""

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ghvae.model.elbo import elbo
from ghvae.model.forecast import log_likelihood
from ghvae.model.ghvae import GHVAE
from ghvae.model.networks import one_thread
from ghvae.model.settings import ModelSettings
from ghvae.model.shapes import Surprises, weigh
from ghvae.model.window import Stacked, Window

Curves = dict[str, list[tuple[int, float]]]

BATCH = 128
# A window gives the ELBO up to 28 segments and the likelihood one, so the ELBO needs fewer: it
# joins every third step. At a greater weight it fits the window at the expense of the next day.
ELBO_BATCH, ELBO_EVERY, ELBO_WEIGHT = 8, 3, 0.03
CURVE_POINTS = 12
# The precision of a Gaussian prior around the weights that training starts from. It holds the
# model to them while windows are few, and fades as they grow.
PRIOR_PRECISION = 200.0
LARGEST_GRADIENT = 3.0  # one wild day must not throw the weights far

# The test is trained at the strength of evidence that about 1% of quiet days reach. An alarm is
# a smooth step there, and 1% more false alarms must buy 7% more changes caught, which
# is about what the closed form gets for them.
THRESHOLD, SOFTNESS, FALSE_ALARM_COST = 4.8, 0.7, 7.0
CHANGE_BATCH, QUIET_BATCH = 256, 1024
SHAPE_DECAY = 0.002


@dataclass(frozen=True)
class Runs(Stacked):
    """Days to test for a change."""

    surprises: Surprises
    summary: Tensor  # as in `Context`
    group: Tensor  # [B] the same for the days of one change


def train(
    start: GHVAE,
    windows: Window,
    settings: ModelSettings,
    on_step: Callable[[float], None] | None = None,
    batch_size: int = BATCH,
    prior_precision: float = PRIOR_PRECISION,
) -> tuple[GHVAE, Curves]:
    """Fit the forecasts, by the ELBO per segment plus the likelihood of each window's next day.

    Returns a new model and its curves. If training diverges, its weights are not finite.
    """
    model, windows = copy.deepcopy(start).float(), windows.float()  # twice as fast as double
    generator = torch.Generator().manual_seed(settings.seed)
    trained = [value for name, value in model.named_parameters() if "shape_prior" not in name]
    optimiser, anchor = _Adam(trained), _flat(trained).detach()
    # Curves follow the same windows and draws throughout, so they show learning and not luck.
    watched = windows[torch.randperm(len(windows), generator=generator)[: batch_size // 2]]
    curves: Curves = defaultdict(list)
    every = math.ceil(settings.steps / CURVE_POINTS)

    with one_thread():
        _record(curves, 0, model, watched)
        for step in range(1, settings.steps + 1):
            batch = windows[torch.randint(len(windows), (batch_size,), generator=generator)]
            # Mirroring keeps last quarter's trend from being learned as a law.
            signs = torch.randint(2, (batch_size, 1, 2), generator=generator) * 2 - 1
            batch = batch.mirrored(signs)
            gain = log_likelihood(model, batch).mean()
            if step % ELBO_EVERY == 0:
                few = batch[:ELBO_BATCH]
                bound = elbo(model, few, generator).total / few.past.present.sum((1, 2))
                gain = gain + ELBO_EVERY * ELBO_WEIGHT * bound.mean()
            penalty = (_flat(trained) - anchor).square().sum()
            loss = prior_precision / 2 * penalty / len(windows) - gain
            optimiser.step(loss, settings.learning_rate * (1 - (step - 1) / settings.steps))
            if on_step:
                on_step(1)
            if not loss.isfinite():
                break
            if step % every == 0 or step == settings.steps:
                _record(curves, step, model, watched)
    model.settings = settings
    return model.double(), dict(curves)


def train_shapes(
    start: GHVAE, quiet: Runs, changed: Runs, settings: ModelSettings
) -> tuple[GHVAE, Curves]:
    """Fit the test: catch the most changes on a day when they are due, for the fewest alarms."""
    model = copy.deepcopy(start).float()
    generator = torch.Generator().manual_seed(settings.seed)
    trained = list(model.shape_prior.parameters())
    optimiser = _Adam(trained)
    _, change = changed.group.unique(return_inverse=True)
    changes = int(change.max()) + 1
    curves: Curves = defaultdict(list)

    def alarm(runs: Runs) -> Tensor:
        strength = weigh(runs.surprises, model.shape_prior(runs.summary.flatten(1))).strength
        return torch.sigmoid((strength - THRESHOLD) / SOFTNESS)

    with one_thread():
        for step in range(1, settings.steps + 1):
            chosen = torch.randperm(changes, generator=generator).argsort()[change]
            days = chosen < CHANGE_BATCH
            caught = torch.zeros(min(CHANGE_BATCH, changes)).scatter_reduce(
                0, chosen[days], alarm(changed[days]), "amax"
            )
            rows = torch.randint(len(quiet.group), (QUIET_BATCH,), generator=generator)
            false_alarms = alarm(quiet[rows]).mean()
            loss = FALSE_ALARM_COST * false_alarms - caught.mean()
            loss = loss + SHAPE_DECAY * model.shape_prior.output.square().sum()
            optimiser.step(loss, settings.learning_rate * (1 - (step - 1) / settings.steps))
            curves["changes_caught"].append((step, caught.mean().item()))
            curves["quiet_days_flagged"].append((step, false_alarms.item()))
    return model.double(), dict(curves)


def _flat(parameters: Sequence[Tensor]) -> Tensor:
    return torch.cat([values.flatten() for values in parameters])


@torch.no_grad()
def _record(curves: Curves, step: int, model: GHVAE, windows: Window) -> None:
    terms = elbo(model, windows, torch.Generator().manual_seed(0))
    segments = windows.past.present.sum((1, 2))
    values = {f"elbo_{name}": term / segments for name, term in terms._asdict().items()}
    likelihood = log_likelihood(model, windows)
    start = curves["train_likelihood"][0][1] if step else likelihood
    values |= {"elbo": terms.total / segments, "train_likelihood": likelihood}
    values["train_gain"] = likelihood - start  # beside the likelihood's size, learning looks flat
    for name, value in values.items():
        if math.isfinite(mean := value.mean().item()):
            curves[name].append((step, mean))


class _Adam:
    """torch.optim's own update, without the optimiser class, whose import takes seconds."""

    def __init__(self, parameters: list[torch.nn.Parameter]) -> None:
        self.parameters = parameters
        self.mean = [torch.zeros_like(value) for value in parameters]
        self.square = [torch.zeros_like(value) for value in parameters]
        self.steps = [torch.zeros(()) for _ in parameters]

    def step(self, loss: torch.Tensor, rate: float) -> None:
        from torch.optim.adam import adam

        gradients = list(torch.autograd.grad(loss, self.parameters))
        with torch.no_grad():
            size = torch.linalg.vector_norm(_flat(gradients))
            gradients = [each * (LARGEST_GRADIENT / size).clamp(max=1) for each in gradients]
            adam(
                list(self.parameters), gradients, self.mean, self.square, [], self.steps,
                fused=True, amsgrad=False, beta1=0.9, beta2=0.99, lr=rate, weight_decay=0,
                eps=1e-8, maximize=False,
            )  # fmt: skip
