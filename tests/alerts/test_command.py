from ghvae.store.home import Home
from tests.loopback import Webhook
from tests.pipeline import configure


def test_a_test_goes_through_each_rule_and_a_dead_one_is_named(ghvae, tmp_path):
    with Home(tmp_path).writing() as db:
        db.upsert("topics", [{"topic": "Acme"}])
    with Webhook() as falls, Webhook() as dead:
        dead.status = 404
        configure(
            tmp_path,
            f"""
            [[alerts.rules]]
            urls = ["{falls.apprise_url}"]
            directions = ["down"]
            [[alerts.rules]]
            name = "desk"
            urls = ["{dead.apprise_url}"]
            topics = ["Acne"]
            """,
        )
        output = ghvae("alerts", "test", "--home", tmp_path, status=1).output
    assert "Entry 1 of rule 1 of `alerts.rules` took the test." in output
    assert "Entry 1 of the rule 'desk' answered 404." in output
    assert "Did you mean 'Acme'?" in output
    assert "s3cret" not in output
    (message,) = falls.messages
    assert (message["alert"], message["direction"]) == ("test", "down")


def test_without_a_destination_it_says_what_to_set(ghvae, tmp_path):
    assert "Set `alerts.urls`" in ghvae("alerts", "test", "--home", tmp_path, status=1).output
