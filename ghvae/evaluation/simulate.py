"""Simulated posts about made-up brands, with a few planted events, for `ghvae demo`."""

import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import polars as pl

Post = tuple[datetime, str, str, str]  # time, topic, text and author

DAYS = 120
ACCOUNTS, SPAM_ACCOUNTS = 20_000, 4

# fmt: off
OPENINGS = (
    "", "", "", "So", "Update:", "For the record,", "This week", "Once again", "Two months in,",
    "After a long day,", "My sister says", "Quick note:", "As of this morning", "Hmm,", "Today",
)
CLOSINGS = (
    "", "", "", "Anyone else?", "More later.", "Third time this month.", "Photos to follow.",
    "Just saying.", "Will report back.", "That is all.", "Asked around at work too.",
    "Going by what I saw downtown.", "Same as last spring.", "Thoughts?", "Over and out.",
)
OPINIONS = {
    1: ("is great", "is really good", "is excellent", "works nicely", "made me happy", "is superb",
        "is wonderful", "impressed me", "is pretty nice", "is the best around", "is lovely"),
    0: ("is on my list", "came up at lunch", "is in the news", "looks the same", "is listed online",
        "gets a mention here", "is what it is", "was on the radio", "is due next month"),
    -1: ("is terrible", "is really bad", "is awful", "annoyed me", "is a mess", "is disappointing",
         "is the worst", "failed me", "is frustrating", "is useless", "made me angry"),
}
# fmt: on


@dataclass(frozen=True)
class Planted:
    """For some days, a share of a brand's posts are about a cause."""

    days_ago: int
    length: int
    share: float
    causes: tuple[str, ...]
    moods: tuple[int, ...]
    surge: float = 1.0
    ramp_days: int = 1
    spam: bool = False

    def share_on(self, days_ago: int) -> float:
        age = self.days_ago - days_ago
        return self.share * min((age + 1) / self.ramp_days, 1) if 0 <= age < self.length else 0


@dataclass(frozen=True)
class Brand:
    name: str
    posts_a_day: int
    negative: float
    positive: float
    weekend_lift: float  # of the log odds of a positive post
    subjects: tuple[str, ...]
    events: tuple[Planted, ...] = ()


# fmt: off
BRANDS = (
    Brand("Zephyra Phones", 110, 0.2, 0.42, 0.0,
          ("camera", "screen", "keyboard", "case", "speaker", "store", "watch", "tablet"),
          (Planted(2, DAYS, 0.36, ("battery drain", "battery life", "firmware"), (-1,), 1.6),
           Planted(62, 2, 0.4, ("keynote", "foldable launch"), (1,), 2.2))),
    Brand("Brindle Bank", 80, 0.28, 0.3, 0.35,
          ("app", "card", "branch", "mortgage desk", "website", "call centre", "statement"),
          (Planted(24, 2, 0.6, ("outage", "login outage", "transfer queue"), (-1,), 3.0),)),
    Brand("Quillon Air", 90, 0.3, 0.33, -0.2,
          ("lounge", "crew", "legroom", "boarding", "meal", "timetable", "check-in"),
          (Planted(48, DAYS, 0.34, ("baggage fee", "baggage rule"), (-1,), ramp_days=12),)),
    Brand("Mossgate Coffee", 70, 0.14, 0.4, 0.25,
          ("espresso", "latte", "pastry", "terrace", "playlist", "roast", "queue"),
          (Planted(11, 2, 0.55, ("voucher giveaway",), (1,), 2.0, spam=True),)),
    Brand("Tarn Games", 80, 0.18, 0.24, 0.0,
          ("soundtrack", "map", "tutorial", "server", "trailer", "forum", "controller"),
          (Planted(35, DAYS, 0.55, ("redesign", "character redesign"), (-1, 1), 1.2),)),
    Brand("Ollery Bikes", 25, 0.15, 0.45, 0.3,
          ("frame", "saddle", "workshop", "gearbox", "lock", "catalogue", "bell")),
)
# fmt: on

# The surge that is under way when the demo runs.
SURGE_BRAND = BRANDS[3]
SURGE_CAUSES = ("card reader", "card payment")
SURGE_POSTS, SURGE_LENGTH = 75, timedelta(hours=3)


def demo_posts(last_day: date, seed: int = 0, now: datetime | None = None) -> pl.DataFrame:
    """Posts with id, created_at, topic, text and author, over the 120 days up to `last_day`.

    With `now`, the next day's posts follow up to that time, and end in a surge.
    """
    rng = random.Random(seed)
    days_ago = range(DAYS - 1, -1, -1)
    posts = _frame(post for brand in BRANDS for post in _posts(rng, brand, last_day, days_ago))
    if now:
        today = _frame(post for brand in BRANDS for post in _posts(rng, brand, last_day, [-1]))
        so_far = today.filter(pl.col("created_at") < now)
        posts = pl.concat([posts, so_far, _frame(_surge(rng, now))])
    return posts.with_row_index("id", 1).cast({"id": str})


def _frame(rows: Iterable[Post]) -> pl.DataFrame:
    posts = pl.DataFrame(list(rows), ["created_at", "topic", "text", "author"], orient="row")
    return posts.sort("created_at", maintain_order=True)


def _surge(rng: random.Random, now: datetime) -> Iterator[Post]:
    for _ in range(SURGE_POSTS):
        text = _sentence(rng, SURGE_BRAND, rng.choice(SURGE_CAUSES), -1)
        author = rng.randrange(SPAM_ACCOUNTS, ACCOUNTS)
        yield now - rng.random() * SURGE_LENGTH, SURGE_BRAND.name, text, f"user{author}"


def _posts(rng: random.Random, brand: Brand, last_day: date, days: Iterable[int]) -> Iterator[Post]:
    """`days` count back from `last_day`."""
    mood = 0.0
    for days_ago in days:
        day = last_day - timedelta(days_ago)
        weekend = day.weekday() >= 5
        mood = 0.3 * mood + rng.gauss(0, 0.07)
        lift = math.exp(mood + brand.weekend_lift * weekend)
        odds = (brand.negative / lift, 1 - brand.negative - brand.positive, brand.positive * lift)
        event = next((event for event in brand.events if event.share_on(days_ago)), None)
        volume = brand.posts_a_day * rng.lognormvariate(0, 0.15) * (0.75 if weekend else 1)
        for _ in range(round(volume * (event.surge if event else 1))):
            author = rng.randrange(SPAM_ACCOUNTS, ACCOUNTS)
            if not event or rng.random() >= event.share_on(days_ago):
                (feeling,) = rng.choices((-1, 0, 1), odds)
                text = _sentence(rng, brand, rng.choice(brand.subjects), feeling)
            elif event.spam:
                author = rng.randrange(SPAM_ACCOUNTS)
                text = (
                    f"Amazing {brand.name} {event.causes[0]}! Win free drinks for a year, "
                    f"claim yours now with code {rng.randrange(1000, 10_000)}"
                )
            else:
                text = _sentence(rng, brand, rng.choice(event.causes), rng.choice(event.moods))
            at = datetime.combine(day, time(), UTC) + timedelta(seconds=rng.randrange(86_400))
            yield at, brand.name, text, f"user{author}"


def _sentence(rng: random.Random, brand: Brand, subject: str, feeling: int) -> str:
    opinion = f"the {brand.name.split()[0]} {subject} {rng.choice(OPINIONS[feeling])}."
    text = " ".join(filter(None, (rng.choice(OPENINGS), opinion, rng.choice(CLOSINGS))))
    return text[0].upper() + text[1:]
