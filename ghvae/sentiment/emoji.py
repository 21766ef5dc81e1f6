"""What people mean by an emoji, on VADER's scale of -4 to 4, where "good" is 1.9.

VADER itself scores an emoji's name, so that 🔥 ("fire") is bad and 😡 ("pouting face") is nothing.
These values are model-labelled. An emoji that is not listed, or is used both ways, counts as 0.
"""

import re

_BY_VALENCE = {
    3.0: "😍🥰🤩😻💖💕💞💓💗💘💝❤♥❣😘🥳",
    2.2: "😀😃😄😁😊☺🤗😇😺😸😚😙😗💙💚💛💜🧡🤍🤎🩷🩵🫶👍👏🙌🎉🎊💯🏆🥇",
    1.5: "🙂😉😎😋😆😌😛😜😝🤑🤤🤭👌💪🤝✌🤘🤟🤙🔥✨🌟⭐🚀📈💐🌹💋🥂🍾🎁🐐👑",
    0.8: "😂🤣😹🙏✅✔💎🌈☀🌞🌸🌺🌻🎂",
    -0.8: "😐😑😬🤨🥴🥱🫠🫤😳😮😯😪⚠🚨❌🚫⛔🥀",
    -1.5: "😕🙄😒😓😥😟🙁🤦😱😨😰😧😦😵🤒🤕😭🤡🤥📉🚩🗑🚮🙅🆘",
    -2.2: "☹😞😔😢😣😖😫😩😿😾😤👎💔💩🤢💢",
    -3.0: "😠😡🤬👿🤮🖕",
}
VALENCES = {emoji: valence for valence, listed in _BY_VALENCE.items() for emoji in listed}
MAX_REPEATS = 3  # a row of ten says little more than one of three, and would drown the words

_PICTURE = re.compile("[\u200d\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]")


def split_emoji(text: str) -> tuple[str, float]:
    """The text without emoji, and their summed valence, which no "not" before them reverses."""
    if text.isascii() or not (found := _PICTURE.findall(text)):
        return text, 0.0
    total = sum(
        VALENCES.get(emoji, 0.0) * min(found.count(emoji), MAX_REPEATS)
        for emoji in dict.fromkeys(found)
    )
    return _PICTURE.sub(" ", text), total
