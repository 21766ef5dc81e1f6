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


def test_the_shapes_of_format_1_stay_readable():
    shapes = {
        "segment_encoder": (5, 4),
        "window_encoder": (19, 12),
        "mixture_weights": (19, 1),
        "window_decoder": (14, 10),
        "segment_decoder": (2, 4),
    }
    tensors = {}
    for name, (inputs, outputs) in shapes.items():
        tensors |= {
            f"{name}.hidden": torch.ones(inputs, 16),
            f"{name}.hidden_bias": torch.ones(16),
            f"{name}.output": torch.ones(16, outputs),
            f"{name}.output_bias": torch.ones(outputs),
        }
    about = (
        '{"format": 1, "settings": {"learning_rate": 1, "mixture": true, "seed": 0, "steps": 5}}'
    )
    model = weights.from_bytes(safetensors.torch.save(tensors, {"ghvae": about}))
    assert all((model.state_dict()[name] == 1).all() for name in tensors)
    assert not model.two_kinds and not model.context_encoder.output.any()
    assert weights.from_bytes(weights.to_bytes(model)).format == 1


def test_a_newer_format_is_refused():
    data = weights.to_bytes(GHVAE(ModelSettings(), weights.FORMAT + 1))
    with pytest.raises(weights.WeightsError, match="newer ghvae"):
        weights.from_bytes(data)


def test_other_bytes_are_refused():
    foreign = safetensors.torch.save({"x": torch.ones(1)})
    for data in (b"", b"not a model", weights.to_bytes(disturbed())[:-9], foreign):
        with pytest.raises(weights.WeightsError, match="not the weights"):
            weights.from_bytes(data)
