"""The order of the steps, and the Prefect flows that retry and schedule them."""

from ghvae import environment

environment.set_defaults()
