"""How people correct the monitor: exclusions, known days and marks."""
