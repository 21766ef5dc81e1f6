"""Sentiment labels in their usual spellings, as values from -1 to 1."""

import re
from collections.abc import Mapping

from ghvae.readers.fields.vocabulary import squash

_WORDS = {
    1.0: """positive pos positiv positif positivo positiva positief pozytywny olumlu good bullish
        favorable favourable позитивн положительн 正面 积极 正向 好评 ポジティブ 긍정 إيجابي""",
    0.0: """neutral neu neut neutre neutro neutra neutrale neutraal neutralny nötr netral mixed
        нейтральн 中性 中立 中评 ニュートラル 중립 محايد""",
    -1.0: """negative neg negativ negatif negativo negativa negatief negatywny olumsuz bad bearish
        unfavorable unfavourable негативн отрицательн
        负面 消极 负向 差评 ネガティブ 부정 سلبي""",
}
_VALUES = {squash(word): value for value, words in _WORDS.items() for word in words.split()}
_INFLECTED = re.compile(
    "(positiv|negativ|neutral|позитивн|негативн|неитральн|положительн|отрицательн).{0,2}"
)
_SIGNS = {"+": 1.0, "👍": 1.0, "👎": -1.0}
_STRONG = re.compile("^(very|extremely|strongly|highly)")
_WEAK = re.compile("^(somewhat|slightly|weakly|mildly)")
_STARS = re.compile(  # also among other words, as in `Rated 4 stars out of five stars`
    r"\D{0,25}([1-5](?:[.,][05])?) ?"
    r"(?:(?:stars?|sterne?|étoiles?|estrell?as?|stelle|bintang|星)(?: \D{0,25}5?\D{0,10})?"
    r"|(?:/|(?:out )?of|von|sur|de|su) ?(?:5(?:[.,]0)?|five)\D{0,15})",
    re.I,
)
_POINTS = re.compile(r"((?:10|[1-9])(?:[.,]0)?|[1-9][.,][0-9]) ?(?:/|out of) ?10")
_COUNTED = {"ONE": -1.0, "TWO": -0.5, "THREE": 0.0, "FOUR": 0.5, "FIVE": 1.0}  # Google's stars
VERDICTS = {
    **dict.fromkeys(["true", "1", "1.0", "yes", "y", "recommended", "positive", *"✅✔✓👍"], 1.0),
    **dict.fromkeys(
        ["false", "0", "0.0", "no", "n", "not recommended", "negative", *"❌✘✗👎"], -1.0
    ),
}
# In a scheme of five classes the outer two are well used; a stray one must not halve the others.
MIN_STRONG_SHARE = 0.05


def label_value(label: str, graded: bool = False) -> float | None:
    """In a `graded` scheme, which also has `very positive`, plain `positive` is halfway."""
    if stars := _STARS.fullmatch(label):
        return (float(stars[1].replace(",", ".")) - 3) / 2
    if points := _POINTS.fullmatch(label):
        return (float(points[1].replace(",", ".")) - 5.5) / 4.5
    if re.fullmatch("[★⭐]{1,5}☆{0,4}", label):
        return (len(label.rstrip("☆")) - 3) / 2
    word = squash(label[:50])
    plain = _WEAK.sub("", _STRONG.sub("", word))
    if inflected := _INFLECTED.fullmatch(plain):
        plain = inflected[1]
    value = _VALUES.get(plain, _SIGNS.get(label, _COUNTED.get(label)))
    is_half = _WEAK.match(word) or (graded and not _STRONG.match(word))
    return value / 2 if value and is_half else value


def is_sentiment(label: str) -> bool:
    """Whether a label can be nothing else, as `positive` or `4 stars`, and unlike `good`."""
    is_vague = squash(label) in ("good", "bad", "") or label in _COUNTED
    return label_value(label) is not None and not is_vague


def is_graded(counts: Mapping[str, int]) -> bool:
    polar = {label: n for label, n in counts.items() if label_value(label)}
    n_strong = sum(n for label, n in polar.items() if _STRONG.match(squash(label)))
    return n_strong > MIN_STRONG_SHARE * sum(polar.values())
