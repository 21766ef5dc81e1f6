"""An event, or any days that were asked about, with the figures that its card shows."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ghvae.detection.events.wording import STATES, sentence
from ghvae.evidence.campaign import PARTLY
from ghvae.report.facts import Row, Span

SURGE_SIGNALS = frozenset({"negative", "volume", "theme", "silence"})
FEW_POSTS = 30
FLOOD = 5  # times the negative posts expected
HEADLINES = 3
GROWN = 1.5  # times its earlier share; a term that grew less is the usual talk
WAYS = {"up": "up", "down": "down", "busy": "busy", "polarised": "split", "muted": "split"}
WAYS["quiet"] = "busy"
_MARKS = {"real": "Marked real", "false-alarm": "Marked a false alarm", "expected": "Expected"}


class Level(NamedTuple):
    measure: str
    before: float
    after: float


@dataclass(frozen=True)
class Card:
    row: Row  # of sql/report/events.sql
    series: int  # its topic's number in the page's chart data
    evidence: dict[str, list[Row]]  # by kind; `Content.explain` fills it

    @classmethod
    def of(cls, row: Row, series: int, evidence: Iterable[Row]) -> "Card":
        by_kind = defaultdict(list)
        for item in evidence:
            by_kind[item["kind"]].append(item)
        return cls(row, series, by_kind)

    @property
    def title(self) -> str:
        return self.row["title"] or "An event"

    @property
    def span(self) -> Span:
        return Span(self.row["started_on"], self.row["last_day"])

    @property
    def way(self) -> str:
        return WAYS[self.row["direction"]]

    @property
    def trouble(self) -> str | None:
        """Its state, unless it is good news or a person has explained it."""
        return None if self.row["explained"] or self.row["direction"] == "up" else self.row["state"]

    @property
    def is_broken(self) -> bool:
        return self.trouble in ("open", "recovering")

    @property
    def campaigns(self) -> list[str]:
        """The verdicts that lay much of the change on a few authors or texts."""
        return [row["item"] for row in self.evidence["verdict"] if row["of_change"] >= PARTLY]

    @property
    def surged(self) -> bool:
        return self.row["kind"] == "surge" or bool(SURGE_SIGNALS & set(self.row["signals"] or ()))

    @property
    def state(self) -> str:
        return STATES[self.row["state"]]

    @property
    def sentence(self) -> str:
        return sentence(self.row)

    @property
    def mark(self) -> str | None:
        return _MARKS.get(self.row["mark"])

    @property
    def has_few_posts(self) -> bool:
        return self.row["kind"] != "silence" and self.row["posts_during"] < FEW_POSTS

    @property
    def strength(self) -> str:
        """A p-value is of one day, and stays modest on a topic with wild days in its past.

        So a flood of negative posts is clear whatever its p-value.
        """
        p_value, expected = self.row["p_value"], self.row["expected_negative"]
        flood = expected and self.row["negative_during"] >= max(FLOOD * expected, FEW_POSTS)
        return "Strong" if p_value < 1e-4 else "Clear" if p_value < 1e-3 or flood else "Borderline"

    @property
    def headlines(self) -> list[str]:
        """Its slice, and the terms that rose."""
        terms = [row for row in self.evidence["term"] if row["during"] > GROWN * row["before"]]
        return [row["item"] for row in (*self.evidence["slice"][:1], *terms[:HEADLINES])]

    @property
    def risen_themes(self) -> list[Row]:
        return [row for row in self.evidence["theme"] if row["during"] > GROWN * row["before"]]

    @property
    def level(self) -> Level | None:
        """The means that the summary gives. A trend's are the two ends of its line."""
        row = self.row
        measure = "mean intensity" if row["kind"] == "polarisation" else "mean sentiment"
        if row["kind"] == "polarisation" or (mean := row["mean_during"]) is None:
            own = [one for one in self.evidence["overall"] if one["item"] == measure]
            return Level(measure, own[0]["before"], own[0]["during"]) if own else None
        if row["kind"] == "trend":
            return Level(measure, mean - row["size"] / 2, mean + row["size"] / 2)
        return None if row["mean_before"] is None else Level(measure, row["mean_before"], mean)
