"""How gradients change the weights, and how fast at each point of a run."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from udserve_trainer.recipe import NetworkRecipe

_WARM_UP = 0.04
_TABLES = ("embedding.words", "embedding.spellings")


class Optimizer:
    def __init__(self, network: nn.Module, recipe: NetworkRecipe) -> None:
        self._recipe, self._weights = recipe, list(network.parameters())
        self._lazy_tables: list[nn.Parameter] = []
        by_rate = defaultdict(list)
        for name, weight in network.named_parameters():
            is_adapter = name.endswith((".up", ".down"))
            rate = recipe.adapter_learning_rate if is_adapter else recipe.learning_rate
            if recipe.lazy_embeddings and name in _TABLES:
                self._lazy_tables.append(weight)
            elif weight.requires_grad:
                by_rate[rate].append(weight)
        groups = [{"params": weights, "lr": rate} for rate, weights in by_rate.items()]
        betas = 0.9, recipe.beta2
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups, betas=betas, weight_decay=recipe.weight_decay, fused=True)
        ]
        if self._lazy_tables:
            lazy = torch.optim.SparseAdam(self._lazy_tables, recipe.learning_rate, betas)
            self._parts.append(lazy)
        self._peak_rates = [group["lr"] for group in self._groups()]

    def step(self, share: float) -> None:
        """`share` is how much of the run is done."""
        if self._recipe.schedule == "linear":
            factor = min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP))
        else:
            factor = 1.0 if share < 2 / 3 else 0.1
        for group, peak in zip(self._groups(), self._peak_rates, strict=True):
            group["lr"] = peak * factor
        if self._recipe.clipping:
            nn.utils.clip_grad_norm_(self._weights, self._recipe.clipping)
        for table in self._lazy_tables:
            table.grad = None if table.grad is None else _used_rows(table.grad)
        for part in self._parts:
            part.step()
            part.zero_grad()

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load(self, state: list[dict[str, Any]]) -> None:
        for part, saved in zip(self._parts, state, strict=True):
            part.load_state_dict(saved)

    def _groups(self) -> list[dict[str, Any]]:
        return [group for part in self._parts for group in part.param_groups]


def _used_rows(gradient: Tensor) -> Tensor:
    """As `to_sparse(1)`, which takes ten times as long."""
    rows = gradient.norm(dim=1).nonzero().T
    return torch.sparse_coo_tensor(rows, gradient[rows[0]], gradient.shape, check_invariants=False)
