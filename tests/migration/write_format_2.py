"""Write `format_2.tar.xz`: simulated posts, and a home in which the second release has been used.

It imports that release's code, so run it from outside any checkout:

    PYTHONPATH=CHECKOUT_OF_ab09e1c python .../tests/migration/write_format_2.py
"""

import json
import os

import polars as pl
from packing import pack

from ghvae.cli.main import main
from tests.loopback import Webhook
from tests.pipeline import between, configure, day, query, run_steps, saved, simulated
from tests.sentiment.labelled import reviews, with_names

SETTINGS = """
[model]
steps = 30

[schedule]
ingest = "5 * * * *"

[alerts]
urls = ["{}"]
max_age_days = 36500

[[exclude]]
name = "airdrops"
words = ["airdrop"]

[[sources]]
name = "inbox"
path = "../inbox"
topic = "labels"
"""


def write_inputs(folder):
    """Return each file's options."""
    scores = simulated(60, "abc", 12, {40: -0.7, 41: -0.7})
    saved(between(scores, 0, 44), folder / "scores.csv")
    saved(between(scores, 43, 59), folder / "scores_overlap.csv")

    n = pl.int_range(pl.len())
    app = simulated(60, ["app"], 12, text=True)
    crowd = simulated(60, ["app"], 60, seed=3).drop("score")
    spam = between(crowd, 5, 5).vstack(between(crowd, 30, 30))
    spam = spam.with_columns(id=pl.format("s{}", n), text=pl.format("Great free airdrop {}", n))
    outage = between(crowd, 50, 50).with_columns(
        id=pl.format("o{}", n), text=pl.format("awful, I cannot log in, attempt {}", n)
    )
    app = pl.concat([app, spam, outage]).with_columns(version=pl.format("v{}", n % 3))
    with saved(app, folder / "app.csv").open("a") as file:
        file.write("bad1,no date,app,user3,this row is rejected,v1\n")

    bank = simulated(30, ["bank"], 8).drop("score").with_columns(reviews(240, seed=2)["text"])
    saved(bank, folder / "bank.csv")

    plain = simulated(12, per_day=6, seed=1, text=True).select("created_at", "text")
    saved(plain.head(50), folder / "no_ids.csv")
    saved(plain.tail(40), folder / "no_ids_overlap.csv")
    labels = plain.select("created_at", label=pl.Series(["positive", "negative"] * 36))
    os.utime(saved(labels, folder.parent / "inbox" / "labels.csv"), (0, 0))

    named = ("scores.csv", "scores_overlap.csv", "app.csv", "bank.csv")
    return {name: {} for name in named} | {
        name: {"topic": "plain"} for name in ("no_ids.csv", "no_ids_overlap.csv")
    }


def write_home(root):
    home, options = root / "home", write_inputs(root / "inputs")
    (root / "options.json").write_text(json.dumps(options, indent=1))

    def ghvae(*arguments):
        main([*map(str, arguments), "--home", str(home)], standalone_mode=False)

    with Webhook() as webhook:
        settings = SETTINGS.format(webhook.apprise_url)
        configure(home, settings)
        labelled = saved(with_names(reviews(200)), root / "labelled.csv")
        ghvae("scorer", "train", "bank", labelled)
        labelled.unlink()
        for at, (name, own) in enumerate(options.items()):
            configure(home, 'scorer = "own:bank"' * (name == "bank.csv") + settings)
            run_steps(home, root / "inputs" / name, train=at == 0, **own)

        run_steps(home, saved(simulated(2, ["mistake"]), root / "mistake.csv"))
        ghvae("undo", query(home, "select import_id from posts where topic = 'mistake'")[0, 0])
        ghvae("forget", "--id", "app700", "--author", "user96")
        ghvae("forget", "--text-before", day(10))
        events = dict(query(home, "select topic, event_id from drift_events").rows())
        ghvae("mark", events["a"], "real", "--note", "The payment outage")
        ghvae("mark", events["b"], "false-alarm")
        ghvae("mark", events["app"], "real", "--note", "Logins were down")
        assert webhook.messages
    configure(home, SETTINGS.format("WEBHOOK"))


if __name__ == "__main__":
    pack(write_home, "format_2.tar.xz")
