"""Pretrain a model: first its forecasts, then its test, which reads those forecasts' surprises."""

from dataclasses import dataclass

import numpy as np
import torch
from msgspec.structs import replace

from ghvae.model.forecast import log_likelihood
from ghvae.model.ghvae import GHVAE
from ghvae.model.networks import one_thread
from ghvae.model.settings import ModelSettings
from ghvae.model.training import Curves, train, train_shapes
from ghvae.training.pretraining.examples import change_examples, forecast_examples


@dataclass(frozen=True)
class Recipe:
    """The defaults make the shipped weights."""

    mixture: bool = True
    seed: int = 0
    forecast_streams: int = 14_000
    forecast_steps: int = 1500
    forecast_rate: float = 0.008
    batch_size: int = 512
    prior_precision: float = 300.0
    change_streams: int = 3000
    change_steps: int = 1000
    change_rate: float = 0.01
    heldout_streams: int = 500


def pretrain(recipe: Recipe) -> tuple[GHVAE, Curves]:
    """The curves end with `gain_over_closed_form`, on streams that training has not seen."""
    rng = np.random.default_rng(recipe.seed)
    settings = ModelSettings(mixture=recipe.mixture, seed=recipe.seed)
    closed_form = GHVAE(settings)
    with one_thread():
        model, curves = train(
            closed_form,
            forecast_examples(rng, recipe.forecast_streams, recipe.mixture),
            replace(settings, steps=recipe.forecast_steps, learning_rate=recipe.forecast_rate),
            batch_size=recipe.batch_size,
            prior_precision=recipe.prior_precision,
        )
        rng = np.random.default_rng([recipe.seed, 1])
        model, test_curves = train_shapes(
            model,
            *change_examples(rng, recipe.change_streams, model),
            replace(settings, steps=recipe.change_steps, learning_rate=recipe.change_rate),
        )
        heldout = forecast_examples(rng, recipe.heldout_streams, recipe.mixture).double()
        with torch.no_grad():
            gain = (log_likelihood(model, heldout) - log_likelihood(closed_form, heldout)).mean()
    return model, curves | test_curves | {"gain_over_closed_form": [(0, gain.item())]}
