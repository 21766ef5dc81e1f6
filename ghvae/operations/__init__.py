"""What a person asks of a home."""
