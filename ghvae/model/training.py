"""Fit a GHVAE by Adam: the ELBO per segment, plus the likelihood of each window's next day."""

import math
from collections import defaultdict
from collections.abc import Callable

import torch

from ghvae.model.elbo import elbo
from ghvae.model.forecast import log_likelihood
from ghvae.model.ghvae import GHVAE
from ghvae.model.networks import one_thread
from ghvae.model.settings import ModelSettings
from ghvae.model.window import Window

Curves = dict[str, list[tuple[int, float]]]

BATCH = 128
# A window gives the ELBO up to 28 segments and the likelihood one, so the ELBO needs fewer: it
# joins every third step. At full weight it fits the window at the expense of the next day.
ELBO_BATCH, ELBO_EVERY, ELBO_WEIGHT = 8, 3, 0.1
CURVE_POINTS = 12
# The precision of a Gaussian prior on the output weights. It holds the model to the closed
# form while windows are few, and fades as they grow.
PRIOR_PRECISION = 200.0


def train(
    windows: Window, settings: ModelSettings, on_step: Callable[[float], None] | None = None
) -> tuple[GHVAE, Curves]:
    """Return the model and its curves. If training diverges, its weights are not finite."""
    model, windows = GHVAE(settings).float(), windows.float()  # twice as fast as double
    generator = torch.Generator().manual_seed(settings.seed)
    optimiser = _Adam(list(model.parameters()))
    outputs = [value for name, value in model.named_parameters() if ".output" in name]
    # Curves follow the same windows and draws throughout, so they show learning and not luck.
    watched = windows[torch.randperm(len(windows), generator=generator)[:32]]
    curves: Curves = defaultdict(list)
    every = math.ceil(settings.steps / CURVE_POINTS)

    with one_thread():
        _record(curves, 0, model, watched)
        for step in range(1, settings.steps + 1):
            batch = windows[torch.randint(len(windows), (BATCH,), generator=generator)]
            # Mirroring keeps last quarter's trend from being learned as a law.
            batch = batch.mirrored(torch.randint(2, (BATCH, 1, 2), generator=generator) * 2 - 1)
            gain = log_likelihood(model, batch).mean()
            if step % ELBO_EVERY == 0:
                few = batch[:ELBO_BATCH]
                bound = elbo(model, few, generator).total / few.past.present.sum((1, 2))
                gain = gain + ELBO_EVERY * ELBO_WEIGHT * bound.mean()
            penalty = torch.cat([weights.flatten() for weights in outputs]).square().sum()
            loss = PRIOR_PRECISION / 2 * penalty / len(windows) - gain
            optimiser.step(loss, settings.learning_rate * (1 - (step - 1) / settings.steps))
            if on_step:
                on_step(1)
            if not loss.isfinite():
                break
            if step % every == 0 or step == settings.steps:
                _record(curves, step, model, watched)
    return model.double(), dict(curves)


@torch.no_grad()
def _record(curves: Curves, step: int, model: GHVAE, windows: Window) -> None:
    terms = elbo(model, windows, torch.Generator().manual_seed(0))
    segments = windows.past.present.sum((1, 2))
    values = {f"elbo_{name}": term / segments for name, term in terms._asdict().items()}
    values |= {"elbo": terms.total / segments, "train_likelihood": log_likelihood(model, windows)}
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
            adam(
                list(self.parameters), gradients, self.mean, self.square, [], self.steps,
                fused=True, amsgrad=False, beta1=0.9, beta2=0.99, lr=rate, weight_decay=0,
                eps=1e-8, maximize=False,
            )  # fmt: skip
