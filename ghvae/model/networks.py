"""The one kind of network that the GHVAE is made of."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn.functional import softsign

HIDDEN = 16


class Residual(nn.Module):
    """An MLP that corrects a closed-form estimate.

    It starts at zero, so an untrained model is that estimate, and its output lies between -1
    and 1, so a topic unlike any it was trained on cannot get a wild answer.
    """

    def __init__(
        self, inputs: int, outputs: int, generator: torch.Generator, width: int = HIDDEN
    ) -> None:
        super().__init__()
        start = torch.randn(inputs, width, generator=generator, dtype=torch.float64)
        self.hidden = nn.Parameter(start / inputs**0.5)
        self.hidden_bias = nn.Parameter(start.new_zeros(width))
        self.output = nn.Parameter(start.new_zeros(width, outputs))
        self.output_bias = nn.Parameter(start.new_zeros(outputs))

    def forward(self, *features: Tensor, shared: Tensor | None = None) -> Tensor:
        """`shared` holds inputs that are the same along the second axis, to save repeating them."""
        own = torch.cat(features, -1)
        width = own.shape[-1]
        bias: Tensor = self.hidden_bias
        if shared is not None:
            bias = bias + shared @ self.hidden[width:]
        hidden = (own @ self.hidden[:width]).add_(bias).relu_()
        return softsign(hidden @ self.output + self.output_bias)


@contextmanager
def one_thread() -> Iterator[None]:
    """Tensors this small gain nothing from threads, and sums then have one order everywhere."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
