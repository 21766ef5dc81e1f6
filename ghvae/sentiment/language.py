"""The language of each text, by Google's Compact Language Detector 2."""

from functools import cache

import polars as pl

from ghvae.sentiment.cleaning import clean
from ghvae.sentiment.scripts import in_another_script, is_lost
from ghvae.sentiment.stop_words import LISTS, stop_words

ENGLISH = "en"
READ_CHARACTERS = 300  # a few sentences settle it, and the detector's time grows with the length
# A guess at another language is overruled where this share of the words is English. Derive it
# again from the unread shares that `ghvae scorer check` prints for English and for other posts.
ENGLISH_SHARE = 0.25
FEW_WORDS = 4  # up to this many may well be a name, a ticker or a greeting in an English stream

_NOT_PROSE = r"(?:https?://|www\.)[!-~]+|[@#$][A-Za-z0-9_.]+|\bRT\b|[\p{C}--[\u200c\u200d]]"
# Two of these, in a text of Latin letters, spare most English posts the detector.
_MARKER = r"(?-u:\b)(?:[Tt]he|and|with|[Tt]his|that|you|your|have|from|what|they|about)(?-u:\b)"
_PLAINLY_ENGLISH = rf"(?s){_MARKER}.*{_MARKER}"
# The detector knows Hindi only in its own script, and much of it is posted in Latin letters.
_HINDI_WORDS = """hai hain hoon tha thi nahi nahin nhi kya kyu kyun kyo kab kaise kaisa abhi bahut
    bohot bohat buhat bhai yaar yeh aap tum mera meri mere mujhe apna hota hoga gaya gayi raha rahi
    rahe rha karo karna kiya diya wala wale bhi aur toh lekin kuch koi sabse bilkul sahi accha acha
    achha achhi kharab bekar bakwas ghatiya paisa paise kaam""".split()  # noqa: SIM905
_HINDI_MARKER = rf"(?i-u)\b(?:{'|'.join(_HINDI_WORDS)})\b"
_KANA = r"[\p{Hiragana}\p{Katakana}]"
_NO_LANGUAGE = "^(un|xx-.*)$"  # unknown, or only the name of a script
# Where the detector's code is another. What it calls Scots is nearly always informal English.
_ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh", "sco": ENGLISH}


def languages(texts: pl.Series) -> pl.Series:
    """The ISO 639 code of each text as it is stored; NULL where it cannot be told."""
    texts = texts.cast(pl.String)
    if texts.null_count() == len(texts):
        return texts.alias("language")
    return detect(clean(texts.str.head(2 * READ_CHARACTERS)).fill_null(""))["language"]


def detect(cleaned: pl.Series) -> pl.DataFrame:
    """`language`, and `foreign`: whether the text is not English, even where its language is NULL.

    A text with too few words to tell, such as a name or an emoji, is not foreign.
    """
    prose = cleaned.str.head(2 * READ_CHARACTERS).str.replace_all(_NOT_PROSE, " ")
    prose = prose.str.head(READ_CHARACTERS)
    other_script = in_another_script(prose)
    language = pl.repeat(ENGLISH, len(prose), eager=True)
    unsettled = (other_script | ~prose.str.contains(_PLAINLY_ENGLISH)).arg_true()
    language.scatter(unsettled, _ask_detector(prose.gather(unsettled), bestEffort=True))
    foreign = other_script | (language != ENGLISH).fill_null(False)

    doubtful = (foreign & ~other_script).arg_true()
    if len(doubtful):
        checked = _checked(prose.gather(doubtful), language.gather(doubtful))
        language.scatter(doubtful, checked["language"])
        foreign.scatter(doubtful, checked["foreign"])
    latin = unsettled.filter(~other_script.gather(unsettled))
    markers = prose.gather(latin).str.extract_all(_HINDI_MARKER).list.n_unique()
    hindi = latin.filter(markers >= 2)
    language.scatter(hindi, "hi")
    foreign.scatter(hindi, True)
    # Japanese is not written without kana, and the detector takes some Chinese for it.
    japanese = (language == "ja").arg_true()
    language.scatter(japanese.filter(~prose.gather(japanese).str.contains(_KANA)), "zh")
    # Some English words in a Chinese post do not make it English.
    language.scatter((other_script & (language == ENGLISH)).arg_true(), None)
    return pl.DataFrame({"language": language, "foreign": foreign | is_lost(cleaned)})


def language_name(code: str) -> str:
    import pycld2

    names = {_ISO_CODES.get(c, c): name for name, c in reversed(pycld2.LANGUAGES)}
    return names.get(code, code).replace("_", " ").title()


def _ask_detector(prose: pl.Series, **options: bool | str) -> pl.Series:
    import pycld2

    found = [pycld2.detect(text, isPlainText=True, **options)[2][0][1] for text in prose.to_list()]
    codes = pl.Series(found, dtype=pl.String).replace(_ISO_CODES)
    return codes.scatter(codes.str.contains(_NO_LANGUAGE).arg_true(), None)


def _checked(prose: pl.Series, guesses: pl.Series) -> pl.DataFrame:
    """Test guesses against the words. On a short text, the detector will guess Klingon."""
    words = prose.str.to_lowercase().str.extract_all(r"\p{L}[\p{L}']+")
    flat = pl.DataFrame({"word": words, "guess": guesses}).with_row_index().explode("word")
    native = pl.concat_str("guess", "word", separator=" ").is_in(_native_words().implode())
    counts = (
        flat.with_columns(native=native, english=pl.col("word").is_in(_english_words().implode()))
        .with_columns(pl.col("english") & ~pl.col("native"))
        .group_by("index", maintain_order=True)
        .agg(pl.sum("native", "english"))
    )
    n_words = words.list.len()
    is_english = (counts["english"] >= ENGLISH_SHARE * n_words) & (
        counts["english"] >= counts["native"]
    )
    language, foreign = guesses.clone().scatter(is_english.arg_true(), ENGLISH), ~is_english

    # With no stop word to support it, a guess stands only if the detector is sure.
    unsupported = foreign & (counts["native"] == 0)
    language.scatter(unsupported.arg_true(), _ask_detector(prose.filter(unsupported)))
    widespread = language.is_in(list(LISTS)).fill_null(False)
    short = (unsupported & ~widespread & (n_words <= FEW_WORDS)).arg_true()
    second = _ask_detector(prose.gather(short), bestEffort=True, hintLanguage=ENGLISH)
    foreign.scatter(short, (second != ENGLISH).fill_null(False))
    return pl.DataFrame({"language": language.scatter(short, None), "foreign": foreign})


@cache
def _english_words() -> pl.Series:
    from ghvae.sentiment.vader import lexicon

    return pl.Series([*stop_words(ENGLISH), *lexicon()])


@cache
def _native_words() -> pl.Series:
    return pl.Series([f"{code} {word}" for code in LISTS for word in stop_words(code)])
