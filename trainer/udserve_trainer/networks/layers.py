"""Parts that the segmenter and the parser share.

Every activation that feeds a large matrix product is bounded by construction, so int8 inference
can use fixed scales and needs no calibration.
"""

import torch
from torch import Tensor, nn

from udserve.analysis.features import UNKNOWN_ROW
from udserve_trainer.recipe import NetworkRecipe

Batch = dict[str, Tensor]


def small_table(rows: int, width: int, scale: float = 0.05) -> nn.Parameter:
    return nn.Parameter(torch.randn(rows, width) * scale)


def sum_rows(table: Tensor, rows: Tensor, weights: Tensor | None = None) -> Tensor:
    """[items, features] rows to [items, width]."""
    return nn.functional.embedding_bag(rows, table, mode="sum", per_sample_weights=weights)


class WordEmbedding(nn.Module):
    """A vocabulary vector beside the sum of the hashed spelling vectors, squashed to [-1, 1]."""

    pretrained: Tensor | None

    def __init__(self, recipe: NetworkRecipe, words: int, pretrained: Tensor | None) -> None:
        super().__init__()
        self.width = recipe.word_width + recipe.spelling_width
        self.word_dropout = recipe.word_dropout
        self.words = small_table(words + 1, recipe.word_width, 0.1 if pretrained is None else 0.0)
        self.spellings = small_table(recipe.buckets, recipe.spelling_width, 0.07)
        # The frozen vectors go through a learnt map, which export folds into `words`. So the
        # words that training never meets move along with those that it does.
        self.register_buffer("pretrained", pretrained, persistent=False)
        if pretrained is not None:
            self.projection = nn.Linear(pretrained.shape[1], recipe.word_width, bias=False)

    def word_vectors(self, rows: Tensor) -> Tensor:
        vectors = nn.functional.embedding(rows, self.words)
        if self.pretrained is not None:
            vectors = vectors + self.projection(self.pretrained[rows])
        return vectors

    def forward(self, features: Tensor) -> Tensor:
        rows = features[:, 0]
        if self.training:
            dropped = torch.rand(len(rows), device=rows.device) < self.word_dropout
            rows = rows.masked_fill(dropped, UNKNOWN_ROW)
        spelling = sum_rows(self.spellings, features[:, 1:])
        return torch.tanh(torch.cat([self.word_vectors(rows), spelling], dim=1))


class BiLstm(nn.Module):
    """Stacked BiLSTMs, residual after the first: the output lies within ± the number of layers."""

    def __init__(self, input_width: int, units: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.width = 2 * units
        self.dropout = nn.Dropout(dropout)
        widths = [input_width] + [self.width] * (layers - 1)
        self.forwards = nn.ModuleList(_lstm(width, units) for width in widths)
        self.backwards = nn.ModuleList(_lstm(width, units) for width in widths)

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        """[items, input width] to [items, width]."""
        steps, rows = batch["grid"].shape
        # Reversing each row by index keeps the padding behind it in both directions. Packed
        # sequences would do the same, but they miss the CPU's fused kernel.
        step = torch.arange(steps, device=vectors.device)[:, None]
        row = torch.arange(rows, device=vectors.device)
        mirror = ((batch["lengths"] - 1 - step) % steps * rows + row).flatten()

        states = vectors.index_select(0, batch["grid"].flatten())
        for depth, (ahead, back) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            left = ahead(states.view(steps, rows, -1))[0].flatten(0, 1)
            right = back(states.index_select(0, mirror).view(steps, rows, -1))[0].flatten(0, 1)
            update = self.dropout(torch.cat([left, right.index_select(0, mirror)], dim=1))
            states = states + update if depth else update
        return states.index_select(0, batch["cells"])


def _lstm(input_width: int, units: int) -> nn.LSTM:
    lstm = nn.LSTM(input_width, units)
    nn.init.xavier_uniform_(lstm.get_parameter("weight_ih_l0"), gain=2.0)
    nn.init.orthogonal_(lstm.get_parameter("weight_hh_l0"))
    return lstm
