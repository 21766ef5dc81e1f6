import copy

import polars as pl

from ghvae.detection.events.tables import MARKS
from ghvae.training.alarms import compare_alarms
from ghvae.training.examples import HomeDays
from tests.detection.mood.scoring import PRETRAINED, many
from tests.detection.mood.streams import Recipe, on, tables


def test_a_dull_challenger_is_shown_to_lose_the_event_that_was_real():
    champion = PRETRAINED[0].model
    dull = copy.deepcopy(champion)
    dull.context_encoder.output_bias.data[[0, 3, 6, 7]] = 1e3  # the widest band that it can give
    home = HomeDays(*tables(many(1, Recipe(500, days=45), "spike", 40, -7)), 5)
    mark = {"event_id": "e", "topic": "t0000", "mark": "real"}
    marks = pl.DataFrame([mark | {"started_on": on(40), "ended_on": on(40)}], MARKS.polars())

    compared = compare_alarms(home, on(44), champion, dull, marks, 0.005)

    assert compared.totals.rows() == [("Alarms", 1, 0), ("Raised, of 1 marked real", 1, 0)]
    assert compared.days["day", "mark"].rows() == [(on(40), "real")]
