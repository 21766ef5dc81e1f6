"""The scale that a topic keeps, and the short text by which a home stores it."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

_FIRST_RELEASE = " (first release)"
_WRITTEN = re.compile(r"(?P<kind>[a-z ]+?)(?: (?P<low>[-\d]\S*) to (?P<high>\S+))?")


class TopicScale(NamedTuple):
    kind: str  # text, scores, probabilities, classes, labels or graded labels
    range: tuple[float, float] | None = None  # of scores and classes
    # The first release went by a column's name alone. Its topics are still read that way, since
    # a title or a column of stars that is found now would look like drift.
    of_first_release: bool = False

    def __str__(self) -> str:
        span = f" {self.range[0]:.15g} to {self.range[1]:.15g}" if self.range else ""
        return self.kind + span + (_FIRST_RELEASE if self.of_first_release else "")

    @classmethod
    def parse(cls, written: str) -> "TopicScale":
        found = _WRITTEN.fullmatch(written.removesuffix(_FIRST_RELEASE))
        if found is None:
            raise ValueError(f"{written!r} is not a scale")
        span = (float(found["low"]), float(found["high"])) if found["low"] else None
        return cls(found["kind"], span, written.endswith(_FIRST_RELEASE))


def released_scale(scorer: str, has_halves: bool) -> str:
    """The scale of a topic that the first release began, which stored none.

    `has_halves` says whether any of its posts has a sentiment of 0.5 or -0.5.
    """
    kinds = {
        "column:score": "scores",
        "column:probabilities": "probabilities",
        "column:label": "graded labels" if has_halves else "labels",
    }
    return str(TopicScale(kinds.get(scorer, "text"), of_first_release=True))


def common_scale(scales: Iterable[str]) -> str:
    """One scale for a new topic whose files, each read alone, suggest these.

    A small file may lack a class, so the widest range wins, and otherwise the commonest scale.
    """
    counts = Counter(map(TopicScale.parse, scales))
    usual = counts.most_common(1)[0][0]
    ranged = [(one.range, one) for one in counts if one.kind == usual.kind and one.range]
    if not ranged:
        return str(usual)
    return str(max(ranged, key=lambda pair: pair[0][1] - pair[0][0])[1])
