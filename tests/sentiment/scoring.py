"""Score a few texts as a new topic would."""

import polars as pl

from ghvae.config import Settings
from ghvae.sentiment.scorer import score_texts
from ghvae.sentiment.scorers import default_model


def scores(scorer, texts):
    model = default_model(Settings(scorer=scorer), None)
    return score_texts(model, pl.Series(texts, dtype=pl.String))


def sentiment(scorer, texts):
    return scores(scorer, texts)["sentiment"].to_list()
