"""Other people's text, made safe for a chat message."""

import re
import unicodedata

# Each service has its own markup and its own escapes, so the signs give way to look-alikes.
_LOOK_ALIKES = str.maketrans("@#<>[]*`~|\\_:.", "＠＃‹›⟦⟧∗'∼¦⧵‗∶․")
_MARKUP = re.compile(
    r"""
    [@\#<>\[\]*`~|\\]
    | (?<![^\W_])_ | _(?![^\W_])     # not inside a word
    | :(?=[^\s\d]) | (?<!\d):(?=\d)  # a scheme or an emoji's name, not a time
    | (?<=\S)\.(?=[^\W\d]|\d+\.\d+\.\d)  # a host name or an address, not a number or a version
    """,
    re.VERBOSE,
)
_LINK = re.compile(r"\b(?:https?://|www\.)\S+", re.IGNORECASE)

POST_LENGTH, TOPIC_LENGTH = 200, 80


def plain(text: str, length: int = 400) -> str:
    """One line that cannot mention, format or link."""
    line = " ".join(text.split())
    line = "".join(c for c in line if unicodedata.category(c) not in ("Cc", "Cf", "Cs"))
    return _MARKUP.sub(lambda sign: sign[0].translate(_LOOK_ALIKES), shortened(line, length))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quoted(post: str) -> str:
    return f"“{plain(_LINK.sub('(link)', post), POST_LENGTH)}”"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
