"""Each scorer's cost beside the plain way of calling it, and its macro-recall on TweetEval.

python -m tests.benchmarks.scorers [--tweeteval FOLDER] [--model NAME] [--texts N]

FOLDER holds test_text.txt and test_labels.txt of TweetEval's sentiment task. Without it the texts
are simulated, and only speed is measured. Times are CPU time, in one process.
"""

import argparse
import random
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from ghvae.sentiment import vader, vader_worker
from ghvae.sentiment.accuracy import accuracy
from ghvae.sentiment.language import languages
from ghvae.sentiment.own.training import train
from ghvae.sentiment.scorer import Scorer
from ghvae.sentiment.scorers import Scoring, load_scorer

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TIMED_TEXTS, TRAINING_TEXTS = 30_000, 4_000
LIMITS = {"cleaning, language and VADER": 2.5, "an own scorer": 5}  # times VADER alone
WORDS = "the new update isn’t very good bad &amp; i love hate my phone today so slow 😡".split()  # noqa: SIM905


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tweeteval", type=Path)
    parser.add_argument("--model", default=MODEL, help="a Hugging Face model, or '' for none")
    parser.add_argument("--texts", type=int, default=600, help="that the model reads")
    args = parser.parse_args()
    texts, labels = labelled(args.tweeteval) if args.tweeteval else simulated()
    posts = pl.DataFrame({"text": texts, "label": labels - 1})
    vader.TEXTS_PER_WORKER = sys.maxsize

    within_limits = compare_with_vader(posts)
    if args.tweeteval:
        for scoring in (Scoring("vader", None), "vader"):
            with load_scorer(scoring) as scorer:
                print_recall(scoring, scorer, posts, probabilistic=False)
    if args.model and find_spec("transformers"):
        some = posts.sample(args.texts, seed=0)
        with load_scorer(f"hf:{args.model}") as scorer:
            model_speed(args.model, scorer, some["text"].to_list())
            if args.tweeteval:
                print_recall(args.model, scorer, some, probabilistic=True)
    sys.exit(0 if within_limits else 1)


def labelled(folder):
    texts = (folder / "test_text.txt").read_text("utf-8").rstrip("\n").split("\n")
    return texts, np.loadtxt(folder / "test_labels.txt", dtype=int)


def simulated():
    rng = random.Random(0)
    texts = [" ".join(rng.choices(WORDS, k=rng.randint(5, 35))) for _ in range(10_000)]
    return texts, np.sign([text.count("love") - text.count("hate") for text in texts]) + 1


def seconds(work, texts):
    work(texts[:50])  # what loads on first use
    start = time.process_time()
    work(texts)
    return time.process_time() - start


def compare_with_vader(posts):
    texts = pl.Series([f"{text} {n}" for n in range(5) for text in posts["text"]])[:TIMED_TEXTS]
    own = Scorer(train(posts.sample(TRAINING_TEXTS, seed=0), None).model)
    package = SentimentIntensityAnalyzer()
    with load_scorer("vader") as scorer:
        costs = {
            name: seconds(work, texts)
            for name, work in {
                "VADER alone": lambda some: vader_worker.compounds(some.to_list()),
                "VADER's package": lambda some: list(map(package.polarity_scores, some)),
                "cleaning and language": languages,
                "cleaning, language and VADER": scorer.read,
                "an own scorer": own.read,
            }.items()
        }
    ratios = {name: cost / costs["VADER alone"] for name, cost in costs.items()}
    for name, cost in costs.items():
        limit = f" (at most {LIMITS[name]})" if name in LIMITS else ""
        print(f"{name}: {len(texts) / cost:,.0f} posts/s, {ratios[name]:.2f} times VADER{limit}")
    return all(ratios[name] <= limit for name, limit in LIMITS.items())


def model_speed(model, scorer, texts):
    from transformers import pipeline

    stock = pipeline("text-classification", model=model, top_k=None)
    ours, plain = seconds(scorer.read, pl.Series(texts)), seconds(stock, texts)
    print(f"{model}: {len(texts) / ours:,.0f} posts/s, {plain / ours:.2f} times the stock pipeline")


def print_recall(name, scorer, posts, probabilistic):
    found = accuracy(posts.hstack(scorer.read(posts["text"])), probabilistic)
    print(
        f"{name}: macro-recall {found.macro_recall:.3f} on {found.posts:,} texts, "
        f"{found.unread_share:.2%} unread"
    )


if __name__ == "__main__":
    main()
