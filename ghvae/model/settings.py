"""The `[model]` settings. Importing them does not import torch."""

from typing import Annotated

from msgspec import Meta, Struct


class ModelSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    mixture: Annotated[
        bool,
        Meta(description="Let a window have several peaks (GHVAE); false gives the plain HVAE."),
    ] = True
    steps: Annotated[int, Meta(ge=1, le=100_000, description="Adam steps in a training.")] = 40
    learning_rate: Annotated[float, Meta(gt=0, description="Adam's peak learning rate.")] = 0.003
    seed: Annotated[int, Meta(ge=0, description="Seed of the weights and of training.")] = 0
