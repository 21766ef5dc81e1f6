import pytest

from ghvae.sources.live.keys import with_keys


@pytest.mark.parametrize(
    ("advice", "expected"),
    [
        ("Add --time-column. It has a, b.", "Add `time_column`. It has a, b."),
        ("Add --text-column body.text.", 'Add `text_column = "body.text"`.'),
        ("--id-column 'it'\"'\"'s id' or --year 2024", '`id_column = "it\'s id"` or `year = 2024`'),
        (
            "add --score-column x --score-range -1 1.5.",
            'add `score_column = "x"` `score_range = [-1, 1.5]`.',
        ),
        ("--text-column or --label-column.", "`text_column` or `label_column`."),
        ("add --date-format to take them.", "add `date_format` to take them."),
        ("add --from-text too.", "add `from_text = true` too."),
        ("run `ghvae rescore --topic a` --home b", "run `ghvae rescore --topic a` --home b"),
    ],
)
def test_a_flag_becomes_the_key_to_copy(advice, expected):
    assert with_keys(advice) == expected
