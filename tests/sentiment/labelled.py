"""Simulated reviews in Indonesian, which VADER cannot read."""

import random

import polars as pl

WORDS = {
    -1: ["jelek", "lambat", "mengecewakan", "rusak", "gagal"],
    0: ["biasa", "lumayan", "sedang", "standar", "cukup"],
    1: ["bagus", "cepat", "memuaskan", "mantap", "lancar"],
}
FILLER = ["aplikasi", "ini", "saya", "pakai", "untuk", "pembayaran", "dengan", "hari", "sudah"]
NAMES = {-1: "negative", 0: "neutral", 1: "positive"}


def reviews(count, seed=0, labels=(-1, 0, 1), wrong=0.0):
    """`wrong` is the share of labels that have nothing to do with the text."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        label = rng.choice(labels)
        words = rng.choices(FILLER, k=8) + rng.choices(WORDS[label], k=2)
        rng.shuffle(words)
        rows.append((" ".join(words), rng.choice(labels) if rng.random() < wrong else label))
    return pl.DataFrame(rows, schema=["text", "label"], orient="row")


def with_names(posts):
    return posts.select("text", sentiment=pl.col("label").replace_strict(NAMES))
