import pytest
from httpx import URL

from ghvae.config import load_settings
from ghvae.connectors.platforms import platform
from tests.connectors.listings import Discourse, Feed
from tests.connectors.platforms import ago


def arguments(server):
    if isinstance(server, Feed | Discourse):
        return [f"{server.url}/{'news' if isinstance(server, Feed) else 'latest'}"]
    return [server.page, "--server", server.url]


def test_a_pasted_address_is_tried_shown_and_written_once(listed, tmp_path, ghvae):
    home = tmp_path / "home"
    listed.post(ago(hours=1), "It loses my notes")
    command = ["add", *arguments(listed), "--home", home]
    assert "It loses my notes" in ghvae(*command, "--dry-run").stdout
    assert not home.exists()
    ghvae(*command)
    assert "already" in ghvae(*command).stdout
    (source,) = load_settings(home).sources
    assert source.label == listed.source().label
    assert (home / "ghvae.toml").stat().st_mode & 0o077 == 0


def test_the_rest_of_the_settings_stay_as_they_were_typed(mastodon, tmp_path, ghvae):
    typed = '# Mine\nmin_posts = 7\n\n[[sources]]\npath = "inbox"  # drops\n\n[alerts]\n'
    (tmp_path / "ghvae.toml").write_text(typed, "utf-8-sig")
    mastodon.post(ago(hours=1))
    topic = 'My "phones"'
    ghvae("add", f"{mastodon.url}/tags/phones", "--topic", topic, "--home", tmp_path)
    settings = load_settings(tmp_path)
    assert [source.topic for source in settings.sources] == [None, topic]
    assert set(typed.splitlines()) <= set((tmp_path / "ghvae.toml").read_text().splitlines())


def test_a_search_that_needs_a_login_says_how_to_get_one(bluesky, tmp_path, ghvae, monkeypatch):
    command = ["add", "bsky.app/search?q=phones", "--server", bluesky.url, "--home", tmp_path]
    bluesky.post(ago(hours=1), "Mine broke")
    assert "Mine broke" in ghvae(*command, "--dry-run").stdout
    monkeypatch.delenv("BLUESKY_APP_PASSWORD")
    assert "app-passwords" in ghvae(*command, status=1).stderr
    assert not (tmp_path / "ghvae.toml").exists()


@pytest.mark.parametrize("listed", ["GooglePlay"], indirect=True)
def test_google_play_says_how_to_get_a_key(listed, tmp_path, ghvae, monkeypatch):
    monkeypatch.delenv("GOOGLE_APPLICATION_CREDENTIALS")
    refusal = ghvae("add", *arguments(listed), "--home", tmp_path, status=1).stderr
    assert "service account" in refusal and "GOOGLE_APPLICATION_CREDENTIALS" in refusal


def test_an_address_of_nothing_known_lists_what_is(mastodon, tmp_path, ghvae):
    for address in (
        f"{mastodon.url}/about",
        "file:///posts.csv",
        f"http://a:s3cret@{mastodon.address}",
    ):
        refusal = ghvae("add", address, "--home", tmp_path, status=1).stderr
        assert "RSS or Atom" in refusal and "s3cret" not in refusal


@pytest.mark.parametrize(
    ("kind", "address", "keys"),
    [
        ("appstore", "apps.apple.com/app/id42", {"app": "42", "country": "us"}),
        ("appstore", "apps.apple.com/de/app/acme-notes/id42", {"topic": "Acme Notes"}),
        ("steam", "steamcommunity.com/app/620/reviews/", {"app": "620", "topic": "Steam 620"}),
        ("github", "www.github.com/acme/notes.js.git", {"repository": "acme/notes.js"}),
        ("bluesky", "bsky.app/hashtag/acme", {"query": "#acme", "topic": "acme"}),
        ("mastodon", "social.example/search?q=%23acme", {"hashtag": "acme"}),
        ("discourse", "a.example/forum/c/help/ios/12", {"url": "https://a.example/forum"}),
        ("discourse", "a.example/c/help/ios/12/l/top", {"category": 12}),
    ],
)
def test_addresses_as_people_paste_them(kind, address, keys):
    assert keys.items() <= platform(kind).recognise(URL(f"https://{address}")).items()
