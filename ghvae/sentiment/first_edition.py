"""Which texts the first edition of `vader` reads.

Topics that were scored with it keep it until `ghvae rescore`, so any change here would be drift.
"""

import polars as pl

from ghvae.sentiment.scripts import in_another_script, is_lost

_ENGLISH = """the and to of is it you that for on my this with are was have be at not but they we
    he she so just what from will your how can has all its i in an or if our out up""".split()  # noqa: SIM905
# Common in Spanish, Portuguese, French, Italian, German, Dutch, Turkish, Polish, Swedish or
# Indonesian, and rare in English posts.
_OTHER = """que el los las del una por para pero muy más está es y de la en se su lo como este esta
    não uma você com é muito mais isso foi da na em um eu le les des est et une pas pour dans qui
    je sur avec très ce du au il vous nous che di non sono della molto anche questo è un und der
    das ist nicht ein eine ich mit auf für sehr auch sich zu von wir sie het een niet voor ik zijn
    bir ve bu için çok nie się jest że och att är inte det på yang ini itu tidak dengan untuk
    """.split()  # noqa: SIM905


def may_be_english(texts: pl.Series) -> pl.Series:
    """False where another script, or another language's small words, prevail."""
    return ~(_in_another_language(texts) | in_another_script(texts) | is_lost(texts))


def _in_another_language(texts: pl.Series) -> pl.Series:
    found = texts.str.contains(rf"(?i)(^|\s)({'|'.join(_OTHER)})(\s|$)")
    words = texts.filter(found).str.to_lowercase().str.extract_all(r"\S+").list.unique()
    other, english = (
        words.list.eval(pl.element().is_in(known)).list.sum() for known in (_OTHER, _ENGLISH)
    )
    return found.scatter(found.arg_true(), (other >= 2) & (other > 2 * english))
