"""The encoder's speed, and the scorers', beside that of sentence-transformers.

python -m tests.benchmarks.scorers TEXTS [--count N]

TEXTS is a file with a post a line, such as TweetEval's test_text.txt. The comparison needs
`pip install sentence-transformers`.
"""

import argparse
import random
import time
from functools import partial
from pathlib import Path

import polars as pl
from sentence_transformers import SentenceTransformer

from ghvae.config import Settings
from ghvae.sentiment.download import MODEL, REVISION
from ghvae.sentiment.embedding import embed
from ghvae.sentiment.scorers import MULTILINGUAL, VADER, text_scorer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--count", type=int, default=2_000)
    args = parser.parse_args()
    texts = random.Random(0).sample(args.texts.read_text("utf-8").splitlines(), args.count)

    stock = seconds(SentenceTransformer(MODEL, revision=REVISION).encode, texts)
    report("sentence-transformers' encode", stock, stock, len(texts))
    report("Embedding", seconds(embed, texts), stock, len(texts))
    for name in (MULTILINGUAL, VADER):
        score = partial(on_series, text_scorer(Settings(scorer=name), None))
        report(f"The scorer {name}", seconds(score, texts), stock, len(texts))


def on_series(work, texts):
    return work(pl.Series(texts))


def seconds(work, texts):
    """By the clock, and in CPU time, which other work on the machine disturbs less."""
    work(texts[:2])  # what loads on first use
    clock, cpu = time.perf_counter(), time.process_time()
    work(texts)
    return time.perf_counter() - clock, time.process_time() - cpu


def report(name, own, stock, count):
    print(
        f"{name}: {count / own[1]:,.0f} posts a core-second; {stock[0] / own[0]:.2f} times as fast "
        f"as sentence-transformers by the clock, {stock[1] / own[1]:.2f} in CPU time"
    )


if __name__ == "__main__":
    main()
