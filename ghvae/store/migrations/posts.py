"""Note what format 1 left unsaid about its posts, so that they are known when they come again."""

from ghvae.store.transaction import Transaction

FORMAT = 2

# Only a post whose text was erased has a scorer's sentiment and no text.
_TEXT_ERASED_BEFORE = """
select max(day) + 1 from posts
where not starts_with(scorer, 'column:') and sentiment is not null and text is null
"""


def migrate(db: Transaction) -> None:
    db.state["posts_of_format_1"] = db.count("posts") > 0
    db.state["erased_by_format_1"] = db.count("forgotten") > 0
    if day := db.value(_TEXT_ERASED_BEFORE):
        db.state["text_erased_before"] = day.isoformat()
