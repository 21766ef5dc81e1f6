import pytest

from ghvae.config import settings_from
from ghvae.errors import SettingsError

URLS = {"urls": ["json://127.0.0.1/s3cret"]}


@pytest.mark.parametrize(
    ("alerts", "cause"),
    [
        ({"rules": [{"topics": ["Acme"]}]}, "needs `urls`"),
        ({"rules": [URLS | {"directions": ["fall"]}]}, "takes up, down"),
        ({"rules": [URLS | {"kinds": ["outage"]}]}, "takes surge, spike"),
        ({"rules": [URLS | {"max_q_value": 5}]}, "max_q_value"),
        ({"digest": "weekly"}, "takes monday"),
        ({"report_url": "report.html"}, "such as https://"),
    ],
)
def test_a_setting_that_could_never_match_is_refused(alerts, cause):
    with pytest.raises(SettingsError, match=cause) as refusal:
        settings_from({"alerts": alerts})
    assert "s3cret" not in str(refusal.value)
