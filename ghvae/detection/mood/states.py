"""What scoring remembers of a past day. `Timeline.record` sets both from the day's episode."""

from enum import IntEnum


class Role(IntEnum):
    """What later days make of it. Only an ordinary day's surprise counts towards a run."""

    ORDINARY = 0
    EXPLAINED = 1  # it led up to an episode, or began a new normal, and is in windows
    OPEN = 2  # in an episode that is still open; this role and the next three are in no window
    SUPERSEDED = 3  # of a level that has since given way to a new normal
    INCIDENT = 4  # in a fall or a polarisation that has passed
    GOOD_NEWS = 5  # in a rise or a calming that has passed


class Outcome(IntEnum):
    """How it was scored. A day that follows an alarm says nothing about calibration."""

    QUIET = 0
    FIRST_ALARM = 1
    FOLLOW_UP = 2  # an episode was open when it began
