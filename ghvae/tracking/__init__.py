"""Everything that speaks to MLflow."""

from ghvae import environment

environment.set_defaults()
