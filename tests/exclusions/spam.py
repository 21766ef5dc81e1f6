"""Simulated chatter, and spam that varies its words and authors."""

import random

import polars as pl

from tests.report.homes import calm, chatter

OPENERS = ["Amazing", "Huge", "Best", "Free", "Exciting", "Legit", "Wonderful", "Hot"]
HOOKS = ["airdrop", "AIRDROP!", "#Airdrop", "presale"]
RULE = '[[exclude]]\nname = "airdrops"\nwords = ["airdrop", "presale"]\n'


def spam(number, n=50, topic="acme"):
    rng = random.Random(number)
    return [
        post
        | {
            "text": f"{rng.choice(OPENERS)} {post['text']} {rng.choice(HOOKS)} "
            f"https://example.com/{rng.getrandbits(30)}"
        }
        for post in chatter(number, n, topic, mood=0.9)
    ]


def as_file(posts):
    return pl.DataFrame(posts).drop("day", "intensity").rename({"sentiment": "score"})


def quiet():
    return as_file(calm(36))


def two_days_of_spam():
    return as_file(spam(30) + spam(31))
