"""A frozen BERT-style transformer with low-rank adapters (Hu et al. 2022)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

import torch
from torch import Tensor, nn

from udserve_trainer.data.pretrained import load_encoder
from udserve_trainer.networks.int8 import FrozenInt8
from udserve_trainer.networks.layers import Batch, Dropout, TreebankEmbedding
from udserve_trainer.networks.recurrent import Cell, Recurrent
from udserve_trainer.recipe.networks import NetworkRecipe


class Adapted(nn.Module):
    """A linear layer plus a low-rank update. `centre` and `spread` describe its usual input."""

    centre: Tensor
    spread: Tensor

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(base.in_features))
        self.register_buffer("spread", torch.ones(base.in_features))
        self.base = base
        self.in_int8: FrozenInt8 | None = None
        self.down = nn.Parameter(torch.randn(rank, base.in_features) * base.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(base.out_features, rank))

    @cached_property
    def _half_weight(self) -> Tensor:
        """Autocast would convert a frozen weight again at every step."""
        return self.base.weight.bfloat16()

    def forward(self, inputs: Tensor) -> Tensor:
        flat = inputs.flatten(0, -2)
        weight = self.base.weight
        if torch.is_autocast_enabled(flat.device.type):
            flat, weight = flat.bfloat16(), self._half_weight
        if self.in_int8:
            outputs = self.in_int8(flat)
        else:
            outputs = nn.functional.linear(flat, weight, self.base.bias)
        outputs.addmm_(flat @ self.down.T, self.up.T.to(outputs.dtype))
        return outputs.view(*inputs.shape[:-1], -1)


class AdaptedTransformer(nn.Module):
    """Keeps the lowest `layers` layers: syntax peaks below the top, and the rest only cost time."""

    def __init__(self, recipe: NetworkRecipe) -> None:
        super().__init__()
        self.model = load_encoder(recipe)
        self.model.encoder.layer = self.model.encoder.layer[: recipe.layers]
        self.model.requires_grad_(False)
        self.width: int = self.model.config.hidden_size
        self.dropout = Dropout(recipe.dropout)
        self.style = nn.Parameter(torch.zeros(self.width))  # the served one's, which export keeps
        treebanks = len(recipe.treebanks)
        self.treebank = TreebankEmbedding(treebanks, self.width) if treebanks else None
        for parent in list(self.model.encoder.modules()):
            for attribute, child in list(parent.named_children()):
                if isinstance(child, nn.Linear):
                    setattr(parent, attribute, Adapted(child, recipe.rank))

    def forward(self, _vectors: Tensor, batch: Batch) -> Tensor:
        """[W, width] the mean of each word's first and last piece."""
        style: Tensor = self.style
        if self.treebank and "styles" in batch:
            rows, steps = batch["pieces"].shape
            styles = batch["styles"].new_zeros(rows)
            styles[batch["edges"][:, 0] // steps] = batch["styles"]
            style = style + self.treebank(styles)[:, None]
        pieces = self.model.get_input_embeddings()(batch["pieces"]) + style
        output = self.model(inputs_embeds=pieces, attention_mask=batch["mask"])
        states: Tensor = output.last_hidden_state.flatten(0, 1)[batch["edges"]].mean(dim=1)
        return self.dropout.forward(states)

    @torch.no_grad()
    def calibrate(self, batches: Iterable[Batch]) -> None:
        """Record each channel's range, so that export can tame the few huge ones."""
        seen: dict[Adapted, list[Tensor]] = defaultdict(list)

        def record(layer: Adapted, inputs: tuple[Tensor]) -> None:
            flat = inputs[0].flatten(0, -2)
            seen[layer].append(torch.stack([flat.mean(dim=0), flat.square().mean(dim=0)]))

        layers = self._adapted()
        hooks = [layer.register_forward_pre_hook(record) for layer in layers]
        for batch in batches:
            self.forward(torch.empty(0), batch)
        for layer, hook in zip(layers, hooks, strict=True):
            hook.remove()
            layer.centre, square = torch.stack(seen[layer]).mean(dim=0)
            layer.spread = (square - layer.centre**2).clamp(min=1e-6).sqrt()

    @contextmanager
    def in_int8(self) -> Iterator[None]:
        """For a CPU without bf16, once calibrated."""
        for layer in self._adapted():
            layer.in_int8 = FrozenInt8(layer.base, layer.centre, layer.spread)
        try:
            yield
        finally:
            for layer in self._adapted():
                layer.in_int8 = None

    def _adapted(self) -> list[Adapted]:
        return [layer for layer in self.modules() if isinstance(layer, Adapted)]


def make_encoder(
    recipe: NetworkRecipe, input_width: int, cell: Cell = "lstm"
) -> AdaptedTransformer | Recurrent:
    if recipe.transformer:
        return AdaptedTransformer(recipe)
    return Recurrent(
        input_width,
        recipe.units,
        recipe.layers,
        recipe.dropout,
        cell,
        feed_forward=recipe.feed_forward,
        treebanks=len(recipe.treebanks),
    )
