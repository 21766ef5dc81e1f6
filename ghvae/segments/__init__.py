"""Segments and windows: a topic's posts summed by day, and the days that each is compared with."""
