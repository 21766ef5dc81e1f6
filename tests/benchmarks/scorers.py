"""The accuracy and the cost of reading text, as in the tables of docs/scorers.md.

python -m tests.benchmarks.scorers [ROW ...] [--data FOLDER]

The folder has third-party posts, which are not in the repository; a row without its files is passed
over. The rows `embedding` and `themes` need `pip install bertopic`.
"""

import argparse
import os
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import polars as pl

from ghvae.config import Settings
from ghvae.flows.pipeline import run_stages
from ghvae.flows.runs import running
from ghvae.segments.step import build_tables
from ghvae.sentiment.accuracy import accuracy
from ghvae.sentiment.download import MODEL, REVISION
from ghvae.sentiment.embedding import embed
from ghvae.sentiment.masking import names_of
from ghvae.sentiment.scorer import score_posts
from ghvae.sentiment.scorers import MULTILINGUAL, VADER, default_model
from ghvae.sentiment.vectors import embed_posts, sample_size
from ghvae.themes.spans import vectors_of, with_text_and_vectors
from ghvae.themes.step import update_themes
from ghvae.workers import locally
from tests.benchmarks.measure import DAYS, GHVAE, cost, prefect_server, seconds, show
from tests.pipeline import query

SIGNS = {"negative": -1, "neutral": 0, "positive": 1}


def tweeteval(data):
    texts, labels = (
        (data / f"tweeteval/test_{name}.txt").read_text("utf-8").rstrip("\n").split("\n")
        for name in ("text", "labels")
    )
    labels = [int(label) - 1 for label in labels]
    return pl.DataFrame({"text": texts, "label": labels}).with_columns(topic=pl.lit("test"))


def airlines(data):
    posts = pl.read_csv(data / "airline_tweets.csv").unique("tweet_id", maintain_order=True)
    label = pl.col("airline_sentiment").replace_strict(SIGNS)
    return posts.select("text", label=label, topic="airline")


def reviews(path):
    posts = pl.read_parquet(path).rename({"score": "stars"}, strict=False)
    return posts.select("text", "topic", label=(pl.col("stars") - 3).sign()).drop_nulls()


def judged(posts, scorer):
    settings = Settings(scorer=scorer)
    names = names_of(posts["topic"].unique(), settings)
    scores = score_posts(default_model(settings, None), posts, names)
    return accuracy(posts.select("label").hstack(scores), probabilistic=scorer != VADER)


def recalls(data, folder):
    """On the odd rows of a shuffle. The even ones are for tuning."""
    sets = {"TweetEval": tweeteval(data), "airline tweets": airlines(data)}
    for name in ("incidents/bank_app", "incidents/netflix_app", "complaints/laftel_play"):
        sets[name] = reviews(data / f"{name}.parquet")
    for name, posts in sets.items():
        half = posts.sample(fraction=1, shuffle=True, seed=0).gather_every(2, offset=1)
        for scorer in (MULTILINGUAL, VADER):
            found = judged(half, scorer)
            print(
                f"{name}, {found.posts:,} posts, {scorer}: sign recall {found.sign_recall:.3f}, "
                f"macro-recall {found.macro_recall:.3f}"
            )


def embedding(data, folder):
    from sentence_transformers import SentenceTransformer

    texts = tweeteval(data)["text"].sample(2_000, seed=0).to_list()

    def timed(work):
        """By the clock, and in CPU time, which other work on the machine disturbs less."""
        work(texts[:2])  # what loads on first use
        clock, cpu = time.perf_counter(), time.process_time()
        work(texts)
        return time.perf_counter() - clock, time.process_time() - cpu

    stock, own = timed(SentenceTransformer(MODEL, revision=REVISION).encode), timed(embed)
    detail = f"{stock[0] / own[0]:.2f}x by the clock; {len(texts) / own[1]:,.0f} a core-second"
    show("Embedding: speed over sentence-transformers', in CPU time", stock[1] / own[1], detail)


def themes(data, folder):
    from bertopic import BERTopic

    path = (data / "complaints/firefox_2021.parquet").resolve(strict=True)
    with running(folder / "home", "daily") as run:
        run_stages(run, ["ingest"], paths=[str(path)])
        build_tables(run)
        embed_posts(run, locally)
        own = seconds(update_themes, run)
    with run.home.reading() as db:
        posts = with_text_and_vectors(db, db.frame("from placements"))
        found = db.count("themes")
    texts, vectors = posts["text"].to_list(), vectors_of(posts)
    BERTopic().fit(texts[:5_000], vectors[:5_000])  # numba compiles on first use
    stock = seconds((model := BERTopic()).fit, texts, vectors)
    detail = f"{len(texts):,} posts; {own:.1f} s for {found} themes, {stock:.1f} s for "
    show("Themes: speed over BERTopic's", stock / own, f"{detail}{len(model.get_topics()) - 1}")


def first_runs(what, path, folder):
    """Return the home of the default scorer. Themes embed under `vader` too, unless that is off."""

    def run(home, *flags):
        before = os.times()
        found = cost(*GHVAE, "run", path, "--home", folder / f"{path.stem}-{home}", *flags)
        after = os.times()
        return found, sum(after[2:4]) - sum(before[2:4])

    with prefect_server(folder):
        own, own_cpu = run("default")
        for name, encoder in (("vader", "hub"), ("vader without the encoder", "off")):
            with mock.patch.dict(os.environ, GHVAE_ENCODER=encoder):
                other, cpu = run(encoder, "--scorer", VADER)
            detail = f"{own_cpu:.0f} and {cpu:.0f} core-seconds; {own} and {other}"
            show(f"First run on {what}, over {name}", own_cpu / cpu, detail)
    return folder / f"{path.stem}-default"


def tweets(data, folder):
    first_runs("stock tweets", (data / "meta_tweets.jsonl.gz").resolve(strict=True), folder)


def million(data, folder, count=1_000_000):
    """Simulated: labelled tweets, each many times with another number after it."""
    real = pl.concat([tweeteval(data), airlines(data)]).unique("text", maintain_order=True)
    at = pl.int_range(pl.len())
    posts = real.sample(count, with_replacement=True, seed=0).select(
        "label",
        id=at,
        created_at=datetime(2024, 1, 1, tzinfo=UTC)
        + pl.duration(seconds=at * DAYS * 86_400 // count),
        text=pl.format("{} {}", "text", at),
        tweet="text",
        topic=pl.lit("tweets"),
    )
    posts.drop("label", "tweet").write_parquet(path := folder / "texts.parquet")
    home = first_runs(f"{count:,} texts", path, folder)

    # Only tweets of which no copy taught the fast scorer are judged.
    drawn = (
        "select id::bigint as id, sentiment, intensity from posts order by md5_number_lower(text)"
    )
    scored = query(home, drawn).join(posts, on="id", maintain_order="left")
    taught = scored["tweet"].head(sample_size(Settings()))
    unseen = scored.filter(~pl.col("tweet").is_in(taught.implode()))
    unseen = unseen.unique("tweet", maintain_order=True).head(4_000)
    fast, whole = accuracy(unseen, probabilistic=True), judged(unseen, MULTILINGUAL)
    print(f"Sign recall: {fast.sign_recall:.3f}, and with the encoder {whole.sign_recall:.3f}")


def main():
    rows = {row.__name__: row for row in (recalls, embedding, themes, tweets, million)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(rows))
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[3] / "shared/data")
    args = parser.parse_args()
    for name in args.rows or rows:
        with tempfile.TemporaryDirectory() as folder:
            try:
                rows[name](args.data, Path(folder))
            except (FileNotFoundError, ModuleNotFoundError) as error:
                print(f"{name}: passed over. {error}")


if __name__ == "__main__":
    main()
