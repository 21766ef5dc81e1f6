"""Write `format_1.tar.xz`: simulated posts, and the home that the first release makes of them.

It imports that release's code, so run it from outside any checkout:

    PYTHONPATH=CHECKOUT_OF_71c4faa python .../tests/migration/write_format_1.py
"""

import json
import os
from datetime import timedelta

import polars as pl
from packing import pack

from ghvae.cli.main import main
from tests.loopback import Webhook
from tests.pipeline import configure, run_steps, saved, simulated

SETTINGS = """
[model]
steps = 30

[alerts]
urls = ["{}"]
max_age_days = 36500

[[sources]]
name = "inbox"
path = "../inbox"
topic = "labels"
"""


def write_inputs(folder):
    """Return each file's options. Most are files that this release reads only in part."""
    folder.mkdir()
    saved(simulated(60, "abc", 12, {40: -0.7, 41: -0.7}), folder / "scores.csv")
    saved(simulated(60, ["app"], 12, {50: -0.9}, text=True), folder / "app.csv")
    with (folder / "app.csv").open("a") as file:
        file.write("bad1,no date,app,user3,this row is rejected\n")

    posts = simulated(12, per_day=6, seed=1, text=True).with_row_index("n")
    n, text, author = pl.col("n"), pl.col("text"), pl.col("author")
    time = pl.col("created_at") + pl.duration(seconds=n * 37 % 600)
    stars = pl.when(text.str.contains("love|great|good|nice")).then(5).otherwise(1)
    long_id = (n.cast(pl.Int64) * 7_919 + 17 * 10**17).cast(pl.String)

    def local(hours, form="%Y-%m-%d %H:%M:%S"):
        return (time + timedelta(hours=hours)).dt.strftime(form)

    tables = {
        # The zone is missed, so the times are 6 hours early.
        "zone.csv": {
            "id": long_id,
            "created_at": local(-6) + " Central Standard Time",
            "date": local(-6, "%Y-%m-%d"),
            "time": local(-6, "%H:%M:%S"),
            "timezone": pl.lit("-0600"),
            "username": author,
            "tweet": text,
        },
        # The ids and authors are missed.
        "comments.json": {
            "cid": long_id,
            "createTime": time.dt.epoch("s"),
            "text": text,
            "uniqueId": author,
        },
        # The text is missed.
        "reviews.csv": {
            "review_id": pl.format("r{}", n),
            "review_description": text,
            "rating": stars,
            "review_date": local(0),
        },
        # The title is taken for the text, and there are no ids.
        "news.csv": {
            "Date": local(0, "%Y-%m-%d"),
            "URL": pl.format("https://example.com/{}", n),
            "Title": pl.when(n % 2 == 0).then(pl.format("Apps of week {}", n)),
            "Hit Sentence": text,
            "Sentiment": pl.when(stars == 5).then(pl.lit("positive")).otherwise(pl.lit("negative")),
        },
        # The stars are missed, so the text is scored.
        "store.csv": {
            "reviewId": pl.format("0000-{}", n),
            "userName": author,
            "content": text,
            "score": stars,
            "thumbsUpCount": n % 3,
            "at": local(0),
        },
        # The title is dropped, even where there is no text.
        "forum.csv": {
            "id": pl.format("t{}", n),
            "created_utc": time.dt.epoch("s"),
            "title": pl.format("An awful update, part {}", n),
            "text": pl.when(n % 3 == 1).then(text).when(n % 3 == 2).then(pl.lit("[removed]")),
        },
        # 0 is taken for neutral.
        "votes.csv": {"date": local(0, "%Y-%m-%d"), "review": text, "score": stars // 5},
    }
    for name, columns in tables.items():
        table = posts.select(**columns)
        (table.write_json if name.endswith(".json") else table.write_csv)(folder / name)

    # The times are 3 hours late, and rich text is stored as JSON.
    messages = [
        {
            "id": at + 1,
            "type": "message",
            "date": date,
            "date_unixtime": str(seconds),
            "from": name,
            "text": ["So ", {"type": "bold", "text": words}] if at % 2 else words,
        }
        for at, (date, seconds, name, words) in enumerate(
            posts.select(
                a=local(3, "%Y-%m-%dT%H:%M:%S"), b=time.dt.epoch("s"), c=author, d=text
            ).rows()
        )
    ]
    chat = {"name": "Club", "type": "public_supergroup", "id": 42, "messages": messages}
    (folder / "chat.json").write_text(json.dumps(chat, indent=1))

    # No ids, and the second file adds nothing to the first, so the home has no digest of it.
    labels = posts.select(
        created_at=time,
        label=pl.when(stars == 5).then(pl.lit("positive")).otherwise(pl.lit("negative")),
    )
    os.utime(saved(labels, folder.parent / "inbox" / "labels.csv"), (0, 0))
    posts.select(**tables["comments.json"]).tail(20).write_json(folder / "comments_again.json")

    topics = {name: name.split(".")[0] for name in (*tables, "chat.json")}
    topics["comments_again.json"] = "comments"
    return {"scores.csv": {}, "app.csv": {}} | {name: {"topic": t} for name, t in topics.items()}


def write_home(root):
    home, options = root / "home", write_inputs(root / "inputs")
    (root / "options.json").write_text(json.dumps(options, indent=1))
    with Webhook() as webhook:
        configure(home, SETTINGS.format(webhook.apprise_url))
        for at, (name, own) in enumerate(options.items()):
            run_steps(home, root / "inputs" / name, train=at == 0, **own)
        erased = ("--id", "app7", "--id", str(17 * 10**17), "--author", "user96")
        main(["forget", "--home", str(home), *erased], standalone_mode=False)
        assert webhook.messages
    configure(home, SETTINGS.format("WEBHOOK"))


if __name__ == "__main__":
    pack(write_home, "format_1.tar.xz")
