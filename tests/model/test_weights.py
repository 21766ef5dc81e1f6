import pytest
import safetensors.torch
import torch

from ghvae.model import weights
from ghvae.model.forecast import log_likelihood
from ghvae.model.ghvae import GHVAE
from ghvae.model.settings import ModelSettings
from tests.model.windows import disturbed, posts, window


@pytest.mark.parametrize("mixture", [True, False])
def test_a_model_comes_back_as_it_was(mixture):
    model, one = disturbed(mixture), window(posts([20] * 9))
    data = weights.to_bytes(model)
    loaded = weights.from_bytes(data)
    assert loaded.settings == model.settings
    assert torch.equal(log_likelihood(loaded, one), log_likelihood(model, one))
    assert weights.to_bytes(loaded) == data


def test_the_seed_alone_decides_a_new_model():
    state = torch.get_rng_state()
    first, again, other = (weights.to_bytes(GHVAE(ModelSettings(seed=s))) for s in (0, 0, 1))
    assert first == again != other
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize(("later", "mend"), [(1, "newer ghvae"), (-1, "ghvae retrain")])
def test_another_format_is_refused(later, mend, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(weights, "FORMAT", weights.FORMAT + later)
        data = weights.to_bytes(GHVAE(ModelSettings()))
    with pytest.raises(weights.WeightsError, match=mend):
        weights.from_bytes(data)


def test_other_bytes_are_refused():
    foreign = safetensors.torch.save({"x": torch.ones(1)})
    for data in (b"", b"not a model", weights.to_bytes(disturbed())[:-9], foreign):
        with pytest.raises(weights.WeightsError, match="not the weights"):
            weights.from_bytes(data)
