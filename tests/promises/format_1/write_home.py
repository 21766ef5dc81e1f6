"""Write `home.tar.xz`: simulated posts, and the home that the first release makes of them.

It imports that release's code, so run it from outside any checkout:

    PYTHONPATH=CHECKOUT_OF_71c4faa python .../tests/promises/format_1/write_home.py
"""

import json
import os
import re
import shutil
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import duckdb
import polars as pl

from ghvae import environment
from ghvae.cli.main import main
from tests.loopback import Webhook
from tests.pipeline import configure, run_steps, saved, simulated

PLACE = "/ROOT"  # stands for the folder that the archive is unpacked in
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


def take_out_the_machine(root):
    """Put PLACE for every path, and drop what is large and drawn again by any run."""
    home = root / "home"
    for path in (home / "report.html", home / ".lock", *home.glob("mlartifacts/**/*.png")):
        path.unlink(missing_ok=True)
    for path in home.glob("mlartifacts/**/*.html"):
        path.unlink()
    shutil.rmtree(home / "prefect", ignore_errors=True)

    def neutral(text):
        text = text.replace(str(root), PLACE).replace(os.environ["PYTHONPATH"], "/CHECKOUT")
        return re.sub(re.escape(tempfile.gettempdir()) + "/", "/TEMPORARY/", text)

    for path in (home / "manifest.json", *home.glob("mlartifacts/**/MLmodel")):
        path.write_text(neutral(path.read_text()))
    with closing(sqlite3.connect(home / "mlflow.db", isolation_level=None)) as db:
        db.create_function("neutral", 1, neutral)
        for table, column in db.execute(
            "select t.name, c.name from sqlite_master t, pragma_table_info(t.name) c "
            "where t.type = 'table'"
        ).fetchall():
            db.execute(
                f"update {table} set `{column}` = neutral(`{column}`) where `{column}` like '%/%'"
            )
        db.execute("vacuum")
    # The view `posts` spells out paths, so it is kept as text, to be made again when unpacking.
    old = (home / "warehouse.duckdb").rename(root / "old.duckdb")
    with duckdb.connect() as db:
        old.chmod(0o644)
        db.execute(f"attach '{old}' as old")
        (view,) = db.execute("select sql from duckdb_views() where view_name = 'posts'").fetchone()
        (root / "posts_view.sql").write_text(neutral(view))
        db.execute(f"attach '{home}/warehouse.duckdb' as new (storage_version 'v1.4.0')")
        db.execute("drop view old.posts; copy from database old to new")
    old.unlink()


def _anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


if __name__ == "__main__":
    environment.set_defaults()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        write_home(root)
        take_out_the_machine(root)
        with tarfile.open(Path(__file__).with_name("home.tar.xz"), "w:xz") as archive:
            for path in sorted(root.iterdir()):
                archive.add(path, path.name, filter=_anonymous)
