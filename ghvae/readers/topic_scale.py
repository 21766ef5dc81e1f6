"""What a topic keeps of its first reading, and the short text by which a home stores it."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

# The migration notes on a topic what its stored posts were read without, since a change would
# look like drift. UPGRADED: no column of products splits it, addresses may be its authors, and
# its times are in the home's zone. BY_NAMES adds: its columns go by their usual names alone, and
# its text has no title.
UPGRADED, BY_NAMES = "upgraded", "by names"

_WRITTEN = re.compile(
    r"(?P<kind>[a-z ]+?)(?: (?P<low>[-\d]\S*) to (?P<high>\S+))?(?: \((?P<note>[a-z ]+)\))?"
)


class TopicScale(NamedTuple):
    kind: str  # text, scores, probabilities, classes, labels or graded labels
    range: tuple[float, float] | None = None  # of scores and classes
    note: str | None = None

    def __str__(self) -> str:
        span = f" {self.range[0]:.15g} to {self.range[1]:.15g}" if self.range else ""
        return self.kind + span + (f" ({self.note})" if self.note else "")

    @classmethod
    def parse(cls, written: str) -> "TopicScale":
        found = _WRITTEN.fullmatch(written)
        if found is None:
            raise ValueError(f"{written!r} is not a scale")
        span = (float(found["low"]), float(found["high"])) if found["low"] else None
        return cls(found["kind"], span, found["note"])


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
