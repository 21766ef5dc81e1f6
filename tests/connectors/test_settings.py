import pytest

from ghvae.config import load_settings
from ghvae.errors import SettingsError


def sources(home, entry):
    (home / "ghvae.toml").write_text(f"[[sources]]\n{entry.replace('; ', chr(10))}")
    return load_settings(home).sources


def test_a_platform_as_people_type_it(tmp_path):
    (source,) = sources(tmp_path, 'kind = "mastodon"; url = "social.example/"; hashtag = "#Phones"')
    assert source.server == "https://social.example"
    assert source.label == "mastodon:social.example/Phones"
    assert source.read_options.topic == "Phones"


@pytest.mark.parametrize(
    ("entry", "mend"),
    [
        ('hashtag = "a"', 'needs kind = "mastodon"'),
        ('kind = "bluesky"', "needs `query`"),
        ('kind = "mastodon"; url = "a.example"; hashtag = "#a #b"', "one hashtag"),
        ('kind = "mastodon"; url = "a.example/tags/a"; hashtag = "a"', "no path"),
        ('kind = "mastodon"; url = "https://ann:s3cret@a.example"; hashtag = "a"', "password"),
        ('kind = "mastodon"; url = "a.example"; hashtag = "a"; token_env = "s3cret"', "variable"),
    ],
)
def test_a_mistake_names_its_mend_and_no_secret(tmp_path, entry, mend):
    with pytest.raises(SettingsError, match=mend) as error:
        sources(tmp_path, entry)
    assert "s3cret" not in str(error.value)
