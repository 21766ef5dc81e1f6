import pytest
import torch

from ghvae.model.elbo import elbo
from ghvae.model.forecast import log_likelihood
from ghvae.model.ghvae import GHVAE
from ghvae.model.settings import ModelSettings
from ghvae.model.training import train
from ghvae.model.weights import to_bytes
from ghvae.model.window import Window
from tests.model.windows import posts, window

QUICK = ModelSettings(steps=6)


@pytest.fixture(scope="module")
def windows():
    return Window.concat([window(posts([20] * 11, seed), rhythm=0.3) for seed in range(40)])


@pytest.mark.parametrize("objective", ["elbo", "next day"])
def test_every_network_has_gradients_after_a_few_steps(windows, objective):
    model, _ = train(GHVAE(QUICK), windows, QUICK)
    if objective == "elbo":
        elbo(model, windows, torch.Generator()).total.mean().backward()
    else:
        log_likelihood(model, windows).mean().backward()
    assert len(list(model.children())) == 7
    for name, value in model.named_parameters():
        if name.startswith("shape_prior"):  # the test's own network, which `train_shapes` fits
            continue
        assert value.grad.isfinite().all() and value.grad.abs().max() > 0, name


def test_training_is_repeatable_whatever_the_threads_and_the_global_seed(windows):
    results, threads = [], torch.get_num_threads()
    for count in (1, 3):
        torch.set_num_threads(count)
        torch.manual_seed(count)
        results.append(to_bytes(train(GHVAE(QUICK), windows, QUICK)[0]))
        assert torch.get_num_threads() == count
    torch.set_num_threads(threads)
    assert results[0] == results[1]


def test_the_curves_hold_the_five_terms_and_their_sum(windows):
    steps = []
    _, curves = train(GHVAE(QUICK), windows, QUICK, steps.append)
    assert sum(steps) == QUICK.steps
    last = {name.removeprefix("elbo_"): points[-1][1] for name, points in curves.items()}
    decode = last["log_p_z"] + last["log_p_segments"] + last["log_p_posts"]
    assert last["elbo"] == pytest.approx(decode - last["log_q_z"] - last["log_q_segments"])
    assert [step for step, _ in curves["elbo"]] == list(range(QUICK.steps + 1))
