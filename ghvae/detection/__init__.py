"""The signals, and the events that they raise."""
