"""The `[model]` settings. Importing them does not import torch."""

from typing import Annotated

from msgspec import Meta, Struct


class ModelSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    mixture: Annotated[
        bool,
        Meta(description="One Gaussian a segment (GHVAE); false gives the single-Gaussian HVAE."),
    ] = True
    steps: Annotated[int, Meta(ge=1, le=100_000, description="Adam steps in a training.")] = 120
    learning_rate: Annotated[float, Meta(gt=0, description="Adam's peak learning rate.")] = 0.02
    seed: Annotated[int, Meta(ge=0, description="Seed of the weights and of training.")] = 0
