"""Prefect flows: order, retries and schedules. The work is in `ghvae.steps`."""
