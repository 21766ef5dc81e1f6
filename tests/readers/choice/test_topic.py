import pytest

from ghvae.errors import InputError
from ghvae.readers.batch import Context
from tests.readers.tables import TEXTS, read_columns, written

APPS = ["Jotter", "Inkwell"] * 3


def read(columns, scales=None, **options):
    columns = {"date": written(), "text": TEXTS} | columns
    return read_columns(columns, Context(scales=scales or {}), **options)


@pytest.mark.parametrize("name", ["App", "app_name", "companyName", "Package Name"])
def test_a_column_of_products_is_the_topic(name):
    assert read({name: APPS})["topic"] == APPS
    assert read({name: ["Jotter"] * 5 + [None]})["topic"] == ["Jotter"] * 5 + ["all"]


@pytest.mark.parametrize(
    "columns", [{"app": ["iOS", "Android"] * 3}, {"product": list("abcdef")}, {"city": APPS}]
)
def test_other_groups_are_not(columns):
    assert set(read(columns)["topic"]) == {"all"}


def test_a_title_that_many_posts_share_is_offered():
    assert "--topic-column title" in read({"title": APPS}).warned


def test_aspects_that_cut_across_products_are_asked_about_once():
    columns = {"topic": ["speed"] * 3 + ["price"] * 3, "company": APPS}
    with pytest.raises(InputError, match="--topic-column company or --topic-column topic"):
        read(columns)
    assert read(columns, {"Jotter": "text"})["topic"] == APPS
    assert read(columns, {"speed": "text"})["topic"] == columns["topic"]
    assert set(read({"brand": "Acme", "product": APPS})["topic"]) == {"Acme"}


def test_posts_that_went_to_one_topic_are_not_split_unasked():
    with pytest.raises(InputError, match="--topic-column app or --topic all"):
        read({"app": APPS}, {"all": "text"})
    upgraded = read({"app": APPS}, {"all": "text (upgraded)"})
    assert set(upgraded["topic"]) == {"all"}
    assert "--topic-column app" in upgraded.warned
