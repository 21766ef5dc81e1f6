"""Say which languages a scorer left unread, and what would read them."""

from collections.abc import Mapping

from ghvae.sentiment.language import ENGLISH, language_name
from ghvae.sentiment.scorers import MULTILINGUAL_MODEL

NAMED_LANGUAGES = 4


def describe_unread(scorer: str, unread: Mapping[str | None, int], n_texts: int) -> str:
    """`unread` counts posts by language, and `n_texts` is all posts with text, read or not."""
    total = sum(unread.values())
    known = {code: count for code, count in unread.items() if code and code != ENGLISH and count}
    common = sorted(known, key=lambda code: (-known[code], code))[:NAMED_LANGUAGES]
    shares = [f"{language_name(code)} {_percent(known[code], n_texts)}" for code in common]
    if shares and (rest := total - sum(known[code] for code in common)):
        shares.append(f"other or unknown {_percent(rest, n_texts)}")
    posts = "1 post has" if total == 1 else f"{total:,} posts have"
    message = (
        f"{posts} text that {scorer} cannot read, and so NULL sentiment: "
        f"{_percent(total, n_texts)} of the posts"
    )
    if not shares:
        return f"{message}."
    message += f" ({', '.join(shares)})."
    train = "learn a scorer from labelled posts with `ghvae scorer train NAME FILE`"
    if scorer == MULTILINGUAL_MODEL:
        return f"{message} To read them, {train}."
    rescore = f"`ghvae rescore --scorer {MULTILINGUAL_MODEL}`"
    return f"{message} To read them, run {rescore}, or {train}."


def _percent(count: int, total: int) -> str:
    return f"{count / total:.0%}" if count >= 0.01 * total else "under 1%"
