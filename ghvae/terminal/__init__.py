"""Flags and printing that the commands share."""
