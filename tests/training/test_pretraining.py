import numpy as np
import pytest
import torch
from msgspec.structs import replace

from ghvae.model import weights
from ghvae.model.forecast import log_likelihood
from ghvae.model.ghvae import GHVAE
from ghvae.model.settings import ModelSettings
from ghvae.training.pretraining.examples import forecast_examples
from ghvae.training.pretraining.recipe import Recipe, pretrain

TINY = Recipe(
    forecast_streams=6, forecast_steps=3, change_streams=2, change_steps=2, heldout_streams=3
)


def test_pretraining_is_seeded_and_tracked(tracked_home):
    from ghvae.tracking.pretraining import pretrain_tracked
    from ghvae.tracking.registry import Registry

    registry = Registry(tracked_home)
    file, gain = pretrain_tracked(registry, TINY, tracked_home)
    model = pretrain(TINY)[0]
    assert file.read_bytes() == weights.to_bytes(model)
    assert all(network.output.any() for network in model.children())
    (run,) = registry.client.search_runs([registry.experiment_id])
    assert run.data.metrics["gain_over_closed_form"] == pytest.approx(gain)
    assert (run.info.status, run.data.params["forecast_streams"]) == ("FINISHED", "6")


@pytest.mark.parametrize("mixture", [True, False])
def test_the_shipped_weights_are_small_and_beat_the_closed_form_on_new_streams(mixture):
    settings = replace(ModelSettings(), mixture=mixture)
    windows = forecast_examples(np.random.default_rng(12345), 150, mixture).double()
    with torch.no_grad():
        models = weights.pretrained(settings), GHVAE(settings)
        ours, plain = (log_likelihood(model, windows).mean() for model in models)
    assert ours > plain + 0.01
    assert weights.shipped_file(mixture).stat().st_size < 1_000_000
