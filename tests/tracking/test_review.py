import io
import math
from dataclasses import replace
from datetime import date

import pytest
from PIL import Image

from ghvae.model.settings import ModelSettings
from ghvae.tracking import review_plots
from ghvae.tracking.review import model_card, review_files
from ghvae.training.challenge import Challenge, Example

ABOUT = {"trained_through": date(2024, 6, 30), "settings": ModelSettings(), "fingerprint": "f00d"}
EXAMPLE = Example(
    topic="$a$",
    day=date(2024, 6, 30),
    days_before=[9, 4, 1],
    weights=[0.9, 0.1, 0.0],
    segment_means={"polarity": [0, 1, -1], "intensity": [0, 0, 0]},
    segment_stds={"polarity": [0.5, 0.5, 0.5], "intensity": [1, 1, 1]},
    peaks=[
        (0.7, {"polarity": (0.2, 1), "intensity": (0, 1)}),
        (0.3, {"polarity": (5, 1), "intensity": (0, 1)}),
    ],
    new={"polarity": (-4, 0.5), "intensity": (1, 1)},
)
PROMOTED = Challenge(
    model=None,
    promoted=True,
    reason="Better than the champion.",
    heldout_likelihood=3.2,
    champion_likelihood=3.1,
    closed_form_likelihood=3.0,
    gain_error=0.02,
    heldout_from=date(2024, 6, 1),
    n_windows=1234,
    curves={},
    heldout_p_values=[n / 200 for n in range(200)],
    example=EXAMPLE,
)


@pytest.fixture
def drawn(monkeypatch):
    """The plots return their axes in place of a PNG."""
    monkeypatch.setattr(review_plots, "_png", lambda figure: figure.axes)
    return review_plots


@pytest.mark.parametrize(
    "changes",
    [{}, {"example": replace(EXAMPLE, weights=[1.0]), "heldout_p_values": [0.0]}],
    ids=["mixture", "single Gaussian and one held-out day"],
)
def test_a_review_has_a_card_and_four_pictures(changes):
    challenge = replace(PROMOTED, **changes)
    files = review_files(challenge, **ABOUT)

    assert files.pop("model_card.md").decode() == model_card(challenge, **ABOUT)
    assert len(files) == 4
    for content in files.values():
        assert len(Image.open(io.BytesIO(content)).getcolors(2**24)) > 50


def test_a_diverged_training_still_has_its_verdict():
    failure = {"promoted": False, "reason": "Training diverged.", "heldout_likelihood": math.nan}
    files = review_files(replace(PROMOTED, **failure, heldout_p_values=[], example=None), **ABOUT)

    assert set(files) == {"model_card.md", "challenger_vs_champion.png"}
    assert files["model_card.md"].startswith(b"Rejected. Training diverged.")


def test_the_card_gives_the_verdict_the_calibration_and_the_data():
    card = model_card(PROMOTED, **ABOUT)

    assert card.startswith("Promoted. Better than the champion.")
    assert (
        "10 of 200 held-out segments have a p-value below 0.05, where chance gives 10 ± 7" in card
    )
    assert "1,234 windows before 2024-06-01; the days from then to 2024-06-30" in card
    assert "`f00d`" in card


def test_the_pretrained_model_has_a_card():
    single = ModelSettings(mixture=False)
    card = model_card(None, trained_through=None, settings=single, fingerprint=None)

    assert card.startswith("Pretrained.")
    assert "Single-Gaussian" in card
    assert "None" not in card


def test_the_gate_puts_each_likelihood_on_its_own_row(drawn):
    (axes,) = drawn.gate(PROMOTED)
    names = [label.get_text() for label in axes.get_yticklabels()]
    points = {names[line.get_ydata()[0]]: line.get_xdata()[0] for line in axes.lines}

    assert points == {"closed form": 3.0, "champion": 3.1, "challenger": 3.2}


@pytest.mark.parametrize(("power", "calibrated"), [(1, True), (2, False), (0.5, False)])
def test_only_a_calibrated_model_stays_in_the_band(drawn, power, calibrated):
    (axes,) = drawn.calibration([((n + 0.5) / 500) ** power for n in range(500)])
    band = axes.collections[0].get_paths()[0]

    assert band.contains_points(axes.lines[-1].get_xydata()[10:400]).all() == calibrated


def test_weights_and_gaussians_stand_where_the_example_puts_them(drawn):
    (axes,) = drawn.mixture_weights(EXAMPLE)
    polarity, _ = drawn.latent_gaussians(EXAMPLE)
    peaks = [max(line.get_xydata()[:-1], key=lambda point: point[1]) for line in polarity.lines[1:]]

    assert [bar.get_center()[0] for bar in axes.patches] == pytest.approx(EXAMPLE.days_before)
    assert [bar.get_height() for bar in axes.patches] == EXAMPLE.weights
    assert [x for x, _ in peaks] == pytest.approx([0.2, -4])
    x, y = polarity.lines[1].get_data()
    assert y[(x > 4.99) & (x < 5.01)] == pytest.approx([0.3])
