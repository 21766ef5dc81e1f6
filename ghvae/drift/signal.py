"""What a signal reports. Findings of one incident, from any signals, become one event."""

from ghvae.schema.drift import EVENTS

FINDINGS = EVENTS.polars(
    *("topic", "started_on", "detected_on", "ended_on"),
    *("kind", "direction", "size", "p_value", "summary"),
)
