"""Prefect flows: order, retries and schedules. The work itself is in `ghvae.steps`."""

from ghvae import environment

environment.set_defaults()
