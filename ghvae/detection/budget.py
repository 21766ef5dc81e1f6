"""One budget of false alarms, shared by the signals."""

DAYS_A_YEAR = 365
DEFAULT_ALARMS = 3.0  # a topic-year
DEFAULT_MOOD_RATE = 0.005  # of days, which is 1.8 of those alarms; surges have the rest


def mood_rate(alarms_per_year: float) -> float:
    """The share of ordinary days whose mood may be drift."""
    return DEFAULT_MOOD_RATE * (alarms_per_year / DEFAULT_ALARMS)


def surge_rate(alarms_per_year: float) -> float:
    """The share of ordinary days on which some hour may be a surge."""
    return alarms_per_year / DAYS_A_YEAR - mood_rate(alarms_per_year)
