"""The words that say nothing by themselves, in some forty languages."""

from functools import cache

import stopwords

# The library follows Lucene's short lists. The long ones of others hold "problem" and "work".
# These are its names for the codes that `language.py` gives.
LISTS = {
    **{"ar": "arabic", "bg": "bulgarian", "ca": "catalan", "cs": "czech", "da": "danish"},
    **{"de": "german", "el": "greek", "en": "english", "es": "spanish", "eu": "basque"},
    **{"fa": "persian", "fi": "finnish", "fr": "french", "ga": "irish", "gl": "galician"},
    **{"hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian"},
    **{"ja": "japanese", "ko": "korean", "ku": "kurdish", "lt": "lithuanian", "lv": "latvian"},
    **{"mr": "marathi", "ms": "indonesian", "nl": "dutch", "no": "norwegian", "pl": "polish"},
    **{"pt": "portuguese", "ro": "romanian", "ru": "russian", "sk": "slovak", "sl": "slovenian"},
    **{"sv": "swedish", "th": "thai", "tr": "turkish", "uk": "ukranian", "ur": "urdu"},
    "zh": "chinese",
}


@cache
def stop_words(language: str | None) -> frozenset[str]:
    """Empty for a language without a list."""
    if language not in LISTS:
        return frozenset()
    return frozenset(word.lower() for word in stopwords.get_stopwords(LISTS[language]) if word)
