import polars as pl

from ghvae.evaluation.budgets import compare_budgets
from tests.pipeline import day

# By day: the mood's p-value and the surge's. Days 10 and 12 are one alarm.
ODD_DAYS = {10: (0.5, 1e-6), 12: (1e-5, 0.5), 100: (0.004, None), 200: (None, 0.01)}
DAYS = pl.DataFrame(
    [("a", day(at), *ODD_DAYS.get(at, (0.5, 0.5))) for at in range(365)],
    ["topic", "day", "mood_p_value", "surge_p_value"],
    orient="row",
)
MARKS = pl.DataFrame(
    [
        ("a", "real", day(10), day(12)),
        ("a", "false-alarm", day(100), day(100)),
        ("a", "real", day(200), None),
    ],
    ["topic", "mark", "started_on", "ended_on"],
    orient="row",
)


def by_budget(*names, in_use=3.0, mood_rate=0.005):
    rows = compare_budgets(DAYS, MARKS, in_use, mood_rate)
    return {row["alarms_per_year"]: tuple(row[name] for name in names) for row in rows}


def test_a_larger_budget_raises_more():
    found = by_budget("alarms", "per_topic_year", "by_surge", "by_mood")
    assert (found[1], found[3], found[12]) == ((1, 1, 1, 1), (2, 2, 1, 2), (3, 3, 2, 2))


def test_marked_events_show_what_a_budget_costs():
    found = by_budget("real_raised", "real_marked", "false_alarm_raised", "expected_marked")
    assert (found[1], found[3], found[12]) == ((1, 2, 0, 0), (1, 2, 1, 0), (2, 2, 1, 0))


def test_the_settings_in_use_have_their_own_row():
    assert by_budget("in_use", "alarms", in_use=4.0, mood_rate=0.001)[4] == (True, 1)
