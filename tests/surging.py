"""Three simulated topics with 50 quiet days: one surges, one stays quiet, and one comes late."""

import csv
import random
from datetime import UTC, datetime, timedelta

DAYS, POSTS_A_DAY, SURGE_AN_HOUR = 50, 48, 20
TOPICS = SURGING, QUIET, LATE = ("routers", "laptops", "tablets")
TERM = "outage"

_THINGS = ("screen", "case", "cable", "price", "manual", "menu", "charger", "shop", "box", "app")
_OPINIONS = ("love the {}", "great {}", "nice {}", "got the {} today", "the {} is bad")
_COMPLAINTS = ("terrible {}, {}", "I hate this {}, {}", "awful {} again, {}", "worst {} ever, {}")
_PLACES = ("at home", "at work", "all morning", "since lunch", "in my street", "for everyone")


class Collector:
    """Drops files into a folder. Their posts are fixed by the day's number, not by its date."""

    def __init__(self, inbox):
        self._inbox, self._now, self._draw = inbox, datetime.now(UTC), random.Random(1)
        self._held_from = self._now - timedelta(days=2)  # three days would be a silence
        self._quiet = [post for topic in TOPICS for post in self._ordinary(topic)]
        inbox.mkdir(parents=True, exist_ok=True)

    def drop_history_and_surge(self):
        """All but the late topic's last two days, with a surge that began three hours ago."""
        on_time = [post for post in self._quiet if not self._is_late(post)]
        self._drop("first.csv", on_time + self._surge(3 * SURGE_AN_HOUR))

    def drop_late_days(self):
        """Those days, and more posts of the surge."""
        late = list(filter(self._is_late, self._quiet))
        self._drop("second.csv", late + self._surge(SURGE_AN_HOUR))

    def _is_late(self, post):
        return post[1] == LATE and post[0] >= self._held_from

    def _ordinary(self, topic):
        draw, today = self._draw, self._now.replace(hour=0, minute=0, second=0, microsecond=0)
        for age in range(DAYS, -1, -1):
            for _ in range(round(draw.gauss(POSTS_A_DAY, POSTS_A_DAY**0.5))):
                moment = today + timedelta(days=-age, hours=draw.triangular(0, 24, 15))
                text = draw.choice(_OPINIONS).format(draw.choice(_THINGS))
                if moment < self._now:
                    yield moment, topic, text

    def _surge(self, posts):
        draw = self._draw
        return [
            (
                self._now - timedelta(hours=draw.uniform(0, 3)),
                SURGING,
                draw.choice(_COMPLAINTS).format(TERM, draw.choice(_PLACES)),
            )
            for _ in range(posts)
        ]

    def _drop(self, name, posts):
        draft = self._inbox / f".{name}"
        with draft.open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["id", "created_at", "topic", "text"])
            rows.writerows([f"{name}-{number}", *post] for number, post in enumerate(posts))
        draft.rename(self._inbox / name)


def assert_one_alert(hook):
    """Of these topics, the webhook has heard of the surge, once, and of nothing else."""
    (alert,) = [message for message in hook.messages if message.get("topic") in TOPICS]
    assert (alert["topic"], alert["alert"], alert["direction"]) == (SURGING, "event", "down")
    assert TERM in alert["event_title"] and alert["title"].endswith(f"({SURGING})")
    assert alert["message"].count(f"{alert['posts_during']:,} posts against") == 1
    assert alert["negative_during"] > 2 * alert["expected_negative"]
    assert TERM in " ".join(alert["terms"]) and TERM in alert["posts"][0]
    assert TERM in alert["message"]
