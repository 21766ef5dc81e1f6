"""Each scorer's speed beside the plain way of calling it, and its macro-recall on TweetEval.

python -m tests.benchmarks.scorers [--tweeteval FOLDER] [--model NAME] [--texts N]

FOLDER holds test_text.txt and test_labels.txt of TweetEval's sentiment task. Without it the texts
are simulated, and only speed is measured.
"""

import argparse
import random
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from ghvae.sentiment.scorers import load_scorer

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
VADER_TEXTS = 60_000
WORDS = "the new update is not very good bad and i love hate my phone today so slow great".split()  # noqa: SIM905


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tweeteval", type=Path)
    parser.add_argument("--model", default=MODEL, help="a Hugging Face model, or '' for none")
    parser.add_argument("--texts", type=int, default=600, help="for the model's speed")
    args = parser.parse_args()
    texts, labels = labelled(args.tweeteval) if args.tweeteval else (simulated(), None)

    vader_speed([f"{texts[at % len(texts)]} {at}" for at in range(VADER_TEXTS)])
    if labels is not None:
        with load_scorer("vader") as scorer:
            sentiment, _ = scorer.score(pl.Series(texts))
        classes = 1 + (sentiment >= 0.05).cast(int) - (sentiment <= -0.05).cast(int)
        print_recall("vader", classes, labels)
    if args.model and find_spec("transformers"):
        with load_scorer(f"hf:{args.model}") as scorer:
            model_speed(args.model, scorer, random.Random(0).sample(texts, args.texts))
            if labels is not None:
                print_recall(args.model, likeliest(*scorer.score(pl.Series(texts))), labels)


def labelled(folder):
    texts = (folder / "test_text.txt").read_text("utf-8").rstrip("\n").split("\n")
    return texts, np.loadtxt(folder / "test_labels.txt", dtype=int)


def simulated():
    rng = random.Random(0)
    return [" ".join(rng.choices(WORDS, k=rng.randint(5, 35))) for _ in range(10_000)]


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def vader_speed(texts):
    def ours():
        with load_scorer("vader") as scorer:  # the workers' start is included
            return scorer.score(pl.Series(texts))[0]

    analyzer = SentimentIntensityAnalyzer()
    plain = timed(lambda: [analyzer.polarity_scores(text)["compound"] for text in texts])
    print_speed("vader", "a one-core loop", timed(ours), plain)


def model_speed(model, scorer, texts):
    from transformers import pipeline

    stock = pipeline("text-classification", model=model, top_k=None)

    def plain():
        signs = {"pos": 1, "neg": -1}
        return [
            sum(signs.get(one["label"].lower()[:3], 0) * one["score"] for one in classes)
            for classes in stock(texts)
        ]

    stock(texts[:5]), scorer.score(pl.Series(texts[:5]))
    ours = timed(lambda: scorer.score(pl.Series(texts))[0])
    print_speed(model, "the stock pipeline", ours, timed(plain))


def print_speed(name, baseline, ours, plain):
    (scores, seconds), (plain_scores, plain_seconds) = ours, plain
    print(
        f"{name}: {len(scores) / seconds:,.0f} posts/s, {plain_seconds / seconds:.2f} times as "
        f"fast as {baseline}; scores differ by at most "
        f"{(scores - pl.Series(plain_scores)).abs().max():.1e}"
    )


def likeliest(sentiment, intensity):
    shares = [(intensity - sentiment) / 2, 1 - intensity, (intensity + sentiment) / 2]
    return pl.select(pl.concat_list(shares).list.arg_max()).to_series()


def print_recall(name, classes, labels):
    """A text without a score counts as wrong."""
    found = classes.cast(int).fill_null(-1).to_numpy()
    recall = np.mean([np.mean(found[labels == label] == label) for label in range(3)])
    print(f"{name}: macro-recall {100 * recall:.1f}; {classes.null_count()} texts unread")


if __name__ == "__main__":
    main()
