"""Small windows made from known posts, and models whose networks are not at zero."""

import torch

from ghvae.model.ghvae import GHVAE
from ghvae.model.settings import ModelSettings
from ghvae.model.window import SUMMARY, Context, Segments, Window

WITHIN, BETWEEN = 4.0, 0.5


def posts(counts, seed=0, levels=None):
    """Each segment's posts, [count, 2]. A count of 0 is a day that is not a member."""
    generator = torch.Generator().manual_seed(seed)

    def draw(*shape):
        return torch.randn(*shape, generator=generator, dtype=torch.float64)

    return [
        level + BETWEEN**0.5 * draw(2) + WITHIN**0.5 * draw(count, 2)
        for count, level in zip(counts, levels or [0] * len(counts), strict=True)
    ]


def window(days, copies=1, persistence=0.0, rhythm=0.0):
    """The last of the days is the new segment."""
    zero = torch.zeros(2, dtype=torch.float64)
    segments = [
        torch.tensor([[float(len(day))] for day in days], dtype=torch.float64),
        torch.stack([day.mean(0) if len(day) else zero for day in days]),
        torch.stack([day.var(0, correction=0) if len(day) else zero for day in days]),
        torch.stack([zero + rhythm * (at % 2 - 0.5) for at in range(len(days))]),
        zero.new_zeros(len(days), 1),
    ]
    context = {
        "within": WITHIN,
        "between": BETWEEN,
        "between_error": 0.1,
        "persistence": persistence,
        "tail": 0.05,
        "calendar_error": 0.0,
        "former": 0.0,
        "former_precision": 1e-12,
        "live": 1.0,
        "log_scale": 0.0,
        "peak": 0.0,
    }
    return Window(
        Segments(*(values[:-1].expand(copies, -1, -1) for values in segments)),
        Segments(*(values[-1:].expand(copies, -1, -1) for values in segments)),
        Context(
            **{name: (zero + value).expand(copies, 1, 2) for name, value in context.items()},
            peak_share=zero.new_zeros(copies, 1, 1),
            summary=zero.new_full((copies, 2, SUMMARY), 0.1),
        ),
    )


def disturbed(mixture=True, networks=""):
    """A model with random corrections in the networks whose names contain `networks`."""
    model = GHVAE(ModelSettings(mixture=mixture))
    generator = torch.Generator().manual_seed(1)
    with torch.no_grad():
        for name, value in model.named_parameters():
            if networks in name:
                value += 0.1 * torch.randn(value.shape, generator=generator, dtype=value.dtype)
    return model
