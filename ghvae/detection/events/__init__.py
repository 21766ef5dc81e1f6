"""From the signals' findings to events: one for each incident, with an id that lasts."""
