from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import stats

from ghvae.model.forecast import Predictive, forecast
from ghvae.model.ghvae import GHVAE
from ghvae.model.settings import ModelSettings
from tests.model.windows import disturbed, posts, window


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


def test_there_is_one_component_a_segment_and_padding_has_no_weight():
    one = window(posts([20, 0, 20, 20, 0, 20, 20]))
    weights = forecast(disturbed(), one).day.log_weight.exp()[0, :, 0]
    assert (weights > 0).tolist() == [True, False, True, True, False, True]
    assert weights.sum() == pytest.approx(1)
    assert forecast(disturbed(mixture=False), one).day.log_weight.shape == (1, 1, 1)


def test_the_mixture_finds_a_change_of_level_that_one_gaussian_averages_over():
    one = window(posts([50] * 29, levels=[-1] * 20 + [2] * 9))
    mixed, single = (forecast(GHVAE(ModelSettings(mixture=m)), one) for m in (True, False))
    assert mixed.day.log_weight.argmax() == 20
    assert (mixed.mean - 2).abs().max() < 0.6
    assert (single.mean - 2).abs().min() > 1.5


def test_the_forecast_does_not_read_the_mean_it_forecasts():
    one = window(posts([30] * 10))
    moved = replace(one, new=replace(one.new, mean=one.new.mean + 5))
    for before, after in zip(*(forecast(disturbed(), w).day for w in (one, moved)), strict=True):
        assert torch.equal(before, after)


@pytest.mark.parametrize("df", [3.0, 8.0, 60.0])
def test_density_and_surprise_are_those_of_a_mixture_of_t(df):
    weight, location, scale = np.array([0.8, 0.2]), np.array([0.0, 2.0]), np.array([1.0, 1.5])
    values = np.array([-9.0, -3, -0.2, 0.5, 4, 12])

    def batch(parts, width):
        return torch.tensor(parts)[None, :, None].expand(len(values), -1, width)

    day = Predictive(batch(np.log(weight), 1), batch(location, 2), batch(scale, 2), batch([df], 2))
    mean = torch.tensor(values)[:, None, None].expand(-1, 1, 2)
    each = stats.t(df, location, scale)
    density = day.log_prob(mean, torch.tensor([1.0, 0.0])).exp()
    np.testing.assert_allclose(density, each.pdf(values[:, None]) @ weight, rtol=1e-4)
    exact = stats.norm.isf(each.sf(values[:, None]) @ weight)
    np.testing.assert_allclose(day.surprise(mean)[:, 0], exact, atol=0.06)
