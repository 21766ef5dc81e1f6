"""What the author wrote, without what exports and editors did to it.

Each fix has a pattern that Polars tests on every text, so Python sees only the few that need it.
Posts are stored as they came, and cleaned when they are scored, split into words or quoted.
"""

import re
from collections.abc import Callable

import polars as pl

_BLOCK_TAGS = "br|p|div|li|ul|ol|blockquote|h[1-6]|hr|pre|table|tr|td|th"
_INLINE_TAGS = (
    "a|b|i|u|s|em|strong|span|img|code|del|ins|strike|sub|sup|font|mark|small|script|style"
)
# Only known tags make a text HTML, which leaves "<3", "a < b" and "</rant>" alone.
_ATTRIBUTES = r"(?:\s+[\w-]+\s*=[^<>]*)?\s*/?>"
_HTML = rf"(?i)</?(?:{_BLOCK_TAGS}|{_INLINE_TAGS}){_ATTRIBUTES}"
_BLOCK = re.compile(rf"(?i)(?=</?(?:{_BLOCK_TAGS})\b)")

_ESCAPE = r"\\u[0-9a-fA-F]{4}"  # JSON that was encoded twice
_ESCAPES = re.compile(f"(?:{_ESCAPE})+")
_DAMAGED = "|".join(
    [
        r"&#?[0-9A-Za-z]{1,24};",
        r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufb00-\ufb06\u0300-\u036f]",
        # UTF-8 read as Latin-1, Windows-1252 or Mac Roman; then as Windows-1251.
        r"[\xa1-\xff‚√≈\uf8ff][^\x00-\x7f]|[ÃÂ] ",
        r"[РС][\xa0-\xbf\u0402-\u040f\u0452-\u045f]|вЂ|рџ",
    ]
)
_STYLED_LETTER = r"[\U0001d400-\U0001d7ff]"  # bold and italic, where a platform has no markup

_BBCODE_TAGS = "b|i|u|h[1-3]|url|quote|spoiler|strike|list|olist|code|hr"
_REPLACEMENTS = (
    (r"[‘’‛ʼ]", "'"),
    (r"(\p{L})[´`](\p{L})", "${1}'${2}"),
    (r"[“”„]", '"'),
    (r"[\u200b\u2060\ufeff\xad]", ""),
    (r"\xa0", " "),
    (rf"\[/?(?:{_BBCODE_TAGS})(?:=[^\]\s]*)?\]|\[\*\]", " "),
    # Markdown: a link's words stay, and so does its address, which shows a campaign.
    (r"!?\[([^\[\]]*)\]\((https?://[^\s)]+)\)", "${1} ${2}"),
    (r"\*\*([^\s*](?:[^*\n]*[^\s*])?)\*\*(\W|$)", "${1}${2}"),
    (r"\\([*_\[\]#>~.-])", "${1}"),
)
_ANY_FAULT = "|".join(
    f"(?:{pattern})" for pattern in (_HTML, _ESCAPE, _DAMAGED, _STYLED_LETTER, *dict(_REPLACEMENTS))
)
# Every fault holds one of these, and this is quicker to look for.
_SUSPECT = r"[^\t\n\r -~]|[<&\\\[*`]"


def clean(texts: pl.Series) -> pl.Series:
    """Undo entities, markup, curly quotes and double encoding. NULL stays NULL."""
    texts = texts.cast(pl.String)
    rows = texts.str.contains(_SUSPECT).arg_true()
    rows = rows.filter(texts.gather(rows).str.contains(_ANY_FAULT))
    if rows.is_empty():
        return texts
    faulty = _where(texts.gather(rows), _HTML, _without_tags)
    faulty = _where(faulty, _ESCAPE, _without_escapes)
    faulty = _where(faulty, _DAMAGED, _decoded)
    faulty = _where(faulty, _HTML, _without_tags)  # tags that were themselves escaped
    faulty = faulty.str.normalize("NFKC").zip_with(faulty.str.contains(_STYLED_LETTER), faulty)
    for pattern, replacement in _REPLACEMENTS:
        faulty = faulty.str.replace_all(pattern, replacement)
    return texts.clone().scatter(rows, faulty.str.strip_chars())


def _where(texts: pl.Series, pattern: str, fix: Callable[[str], str]) -> pl.Series:
    rows = texts.str.contains(pattern).arg_true()
    if rows.is_empty():
        return texts
    return texts.scatter(rows, pl.Series(list(map(fix, texts.gather(rows).to_list()))))


def _without_tags(text: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(_BLOCK.sub("\n", text))
    page.strip_tags(["script", "style"])
    return re.sub(r"\n\s*\n", "\n", page.text())


def _without_escapes(text: str) -> str:
    from ftfy.fixes import decode_escapes, fix_surrogates

    return fix_surrogates(_ESCAPES.sub(lambda found: decode_escapes(found[0]), text))


def _decoded(text: str) -> str:
    import ftfy

    # Full-width punctuation is how Chinese and Japanese are written.
    return ftfy.fix_text(text, unescape_html=True, fix_character_width=False)
