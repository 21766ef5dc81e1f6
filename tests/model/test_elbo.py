import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal
from torch.distributions import Categorical, Independent, MixtureSameFamily, Normal

from ghvae.model import closed_form, ghvae
from ghvae.model.elbo import elbo, posts_log_prob, segment_posterior
from ghvae.model.ghvae import GHVAE, decode_day
from ghvae.model.settings import ModelSettings
from tests.model.windows import BETWEEN, WITHIN, disturbed, posts, window

DRAWS = 2000
COUNTS = (9, 30, 0, 1, 12, 50, 7, 20)


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


def estimate(model, windows):
    return elbo(model, windows, torch.Generator().manual_seed(0))


def error(values):
    return values.std() / len(values) ** 0.5


def test_the_likelihood_from_sums_equals_the_sum_over_posts():
    days = posts(COUNTS)
    one = window(days)
    post = disturbed().decode_segments(one.past.mean + 0.3, one.past.count, one.context)
    by_post = [
        Normal(post.loc[0, at], post.scale[0, at]).log_prob(day).sum(0) if len(day) else [0, 0]
        for at, day in enumerate(days[:-1])
    ]
    np.testing.assert_allclose(posts_log_prob(post, one.past)[0], np.array(by_post), rtol=1e-12)


def plain_monte_carlo(model, windows, days):
    """Equation 13 with one draw from the mixture itself, and a loop over segments and posts."""
    torch.manual_seed(0)
    past, (context, outlook) = windows.past, model.encode_context(windows.context)
    q_segments = segment_posterior(model, past, context)
    latent = q_segments.sample()
    mixture = model.encode_window(
        latent, torch.zeros_like(latent), past, context, outlook.change_odds
    )
    q_z = MixtureSameFamily(
        Categorical(logits=mixture.log_weight), Independent(mixture.components, 1)
    )
    z = q_z.sample()
    decoded = model.decode_window(z[:, None], context)
    p_segments = p_posts = q_latent = 0
    for at, day in enumerate(days[:-1]):
        if not len(day):
            continue
        own, before = latent[:, [at]], [at - 1]
        trust = torch.tensor(float(at > 0 and len(days[at - 1]) > 0))
        prior = decode_day(
            decoded, past.calendar[:, [at]], latent[:, before], past.calendar[:, before], trust
        )
        post = model.decode_segments(own, past.count[:, [at]], context)
        p_segments += prior.log_prob(own).sum((1, 2))
        p_posts += post.log_prob(day).sum((1, 2))
        q_latent += q_segments.log_prob(latent)[:, at].sum(-1)
    terms = Normal(0, 1).log_prob(z).sum(-1), p_segments, p_posts, q_z.log_prob(z), q_latent
    return terms, mixture.log_weight.exp().mean(0)


@pytest.mark.parametrize("mixture", [True, False])
def test_each_term_agrees_with_plain_monte_carlo(mixture):
    days = posts(COUNTS, levels=[-2.5] * 4 + [2.5] * 4)
    windows = window(days, DRAWS, persistence=0.3, rhythm=0.5)
    model = disturbed(mixture)
    plain, weights = plain_monte_carlo(model, windows, days)
    assert (weights > 0.05).sum() >= 1 + mixture, "the case must spread over the components"
    for ours, theirs in zip(estimate(model, windows), plain, strict=True):
        assert abs(ours.mean() - theirs.mean()) < 4 * torch.hypot(error(ours), error(theirs))


@pytest.mark.parametrize("mixture", [True, False])
def test_the_bound_stays_below_the_exact_evidence_of_a_linear_gaussian_case(mixture, monkeypatch):
    for module in (ghvae, closed_form):  # with a fixed spread, the decoders are linear
        monkeypatch.setattr(module, "SPREAD_SCALE", 0.0)
    days = posts(COUNTS)
    day = np.repeat(np.arange(len(COUNTS) - 1), COUNTS[:-1])
    covariance = closed_form.LEVEL_SCALE**2 + BETWEEN * (day == day[:, None])
    covariance += WITHIN * np.eye(len(day))
    evidence = multivariate_normal(cov=covariance).logpdf(torch.cat(days[:-1]).T).sum()

    windows = window(days, DRAWS)
    untrained = estimate(GHVAE(ModelSettings(mixture=mixture)), windows).total
    worse = estimate(disturbed(mixture, "encoder"), windows).total
    assert evidence - 1 < untrained.mean() < evidence + 3 * error(untrained)
    assert worse.mean() < untrained.mean()


def test_padding_changes_nothing_but_the_number_of_components():
    days, model = posts(COUNTS), disturbed()
    padded = window(posts([0] * 20) + days, DRAWS // 4)
    plain, longer = estimate(model, window(days, DRAWS)).total, estimate(model, padded).total
    assert abs(plain.mean() - longer.mean()) < 4 * torch.hypot(error(plain), error(longer))
