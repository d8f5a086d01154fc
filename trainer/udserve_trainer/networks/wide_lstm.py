"""`nn.LSTM`'s arithmetic, arranged for wide layers on a CPU.

One product gives a weight's whole gradient. That beats oneDNN's kernel at 512 units, not at 256.
"""

from typing import Any

import torch
from torch import Tensor, nn


def run_lstm(layer: nn.Module, inputs: Tensor) -> Tensor:
    """[T, S, input width] to [T, S, units]."""
    input_weight, state_weight, input_bias, state_bias = layer.parameters()
    projected = nn.functional.linear(inputs, input_weight, input_bias + state_bias)
    states: Tensor = _Recurrence.apply(projected, state_weight.to(projected.dtype))  # type: ignore[no-untyped-call]
    return states


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, projected: Tensor, weight: Tensor) -> Tensor:
        steps, rows, units = *projected.shape[:2], weight.shape[1]
        gates = projected.to(torch.float32, copy=True)
        admit, keep, news, show = gates.chunk(4, dim=2)
        states = projected.new_zeros(steps + 1, rows, units)
        cells = gates.new_zeros(steps + 1, rows, units)
        for step in range(steps):
            if step:
                gates[step] += (weight @ states[step].T).T
            update = admit[step].sigmoid_() * news[step].tanh_()
            torch.addcmul(update, keep[step].sigmoid_(), cells[step], out=cells[step + 1])
            states[step + 1] = show[step].sigmoid_() * cells[step + 1].tanh()
        ctx.save_for_backward(gates, cells, states, weight)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        gates, cells, states, weight = ctx.saved_tensors
        to_gates = torch.empty_like(gates, dtype=weight.dtype)
        to_cell = torch.zeros_like(cells[0])
        to_state = torch.zeros_like(states[0])
        for step in reversed(range(len(gates))):
            admit, keep, news, show = gates[step].chunk(4, dim=1)
            squashed = cells[step + 1].tanh()
            to_shown = (to_state + gradients[0][step]) * show
            to_cell = to_cell + to_shown * (1 - squashed.square())
            to_news, to_cell = to_cell * admit, to_cell * keep
            parts = (
                to_news * news * (1 - admit),
                to_cell * cells[step] * (1 - keep),
                to_news * (1 - news.square()),
                to_shown * squashed * (1 - show),
            )
            to_gates[step] = torch.cat(parts, dim=1)
            if step:
                to_state = to_gates[step] @ weight
        return to_gates, to_gates.flatten(0, 1).T @ states[:-1].flatten(0, 1)
