"""From segments to scores, events and evidence. No I/O."""
