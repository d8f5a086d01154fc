"""The recurrent encoder."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from udserve_trainer.networks.layers import Batch, Dropout, TreebankEmbedding

Cell = Literal["lstm", "gru"]
CEILING = 6.0  # of a block's hidden values


class FeedForward(nn.Module):
    """A large matrix product costs less than half of what a recurrence of its size does."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(width, hidden), nn.Linear(hidden, width)

    def forward(self, states: Tensor) -> Tensor:
        return torch.tanh(self.down(nn.functional.hardtanh(self.up(states), 0, CEILING)))


class Recurrent(nn.Module):
    """Stacked bidirectional layers, residual after the first. The output lies within ± `bound`.

    It may go on from the output of another, which has `below` layers.
    """

    def __init__(
        self,
        input_width: int,
        units: int,
        layers: int,
        dropout: float,
        cell: Cell = "lstm",
        below: int = 0,
        feed_forward: int = 0,
        treebanks: int = 0,
    ) -> None:
        super().__init__()
        self.cell, self.below, self.depth = cell, below, below + layers
        self.width = 2 * units if layers else input_width
        self.dropout = Dropout(dropout)
        self.treebank = TreebankEmbedding(treebanks, input_width) if treebanks else None
        widths = [self.width if layer else input_width for layer in range(layers)]
        kind = nn.LSTM if cell == "lstm" else nn.GRU
        self.forwards = nn.ModuleList(_initialized(kind(width, units)) for width in widths)
        self.backwards = nn.ModuleList(_initialized(kind(width, units)) for width in widths)
        inner = range(below + 1, self.depth - 1) if feed_forward else ()
        self.blocks = nn.ModuleDict(
            {str(at): FeedForward(self.width, feed_forward) for at in inner}
        )
        self.bound = self.depth + len(self.blocks)

    def block_after(self, depth: int) -> FeedForward | None:
        return getattr(self.blocks, str(depth), None)

    def directions(self) -> list[tuple[nn.Module, nn.Module]]:
        return list(zip(self.forwards, self.backwards, strict=True))

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        """[items, input width] to [items, width]."""
        steps, rows = batch["grid"].shape
        # Reversing each row by index keeps the padding behind it in both directions.
        step = torch.arange(steps, device=vectors.device)[:, None]
        row = torch.arange(rows, device=vectors.device)
        mirror = ((batch["lengths"] - 1 - step) % steps * rows + row).flatten()

        if self.treebank and "styles" in batch:
            vectors = vectors + self.treebank(batch["styles"])
        states = vectors.index_select(0, batch["grid"].flatten())
        for depth, (ahead, back) in enumerate(self.directions(), self.below):
            left = _run(ahead, states, batch)
            right = _run(back, states.index_select(0, mirror), batch)
            update = self.dropout(torch.cat([left, right.index_select(0, mirror)], dim=1))
            states = states + update if depth else update
            if block := self.block_after(depth):
                states = states + self.dropout(block(states))
        return states.index_select(0, batch["cells"])


def _run(layer: nn.Module, cells: Tensor, batch: Batch) -> Tensor:
    """[T * S, input width] to [T * S, units], by the kernel that is quickest for the layer."""
    if cells.is_cuda and torch.is_autocast_enabled("cuda"):
        # Autocast runs cuDNN's recurrences in fp16, whatever type it was given, and there small
        # gradients would vanish.
        with torch.autocast("cuda", enabled=False):
            return _run(layer, cells.float(), batch)
    steps, rows = batch["grid"].shape
    inputs = cells.view(steps, rows, -1)
    # Packing skips the padding, but costs time at each step, and misses the LSTM's fused kernel.
    if isinstance(layer, nn.GRU) and rows > steps:
        packed = pack_padded_sequence(inputs, batch["lengths"].cpu(), enforce_sorted=False)
        states = pad_packed_sequence(layer(packed)[0])[0]
    else:
        states = layer(inputs)[0]
    return states.flatten(0, 1)


def _initialized(layer: nn.Module) -> nn.Module:
    nn.init.xavier_uniform_(layer.get_parameter("weight_ih_l0"), gain=2.0)
    nn.init.orthogonal_(layer.get_parameter("weight_hh_l0"))
    return layer
