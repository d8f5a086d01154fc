"""The training loop: seeded, resumable, and the same for every network."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from udserve.arrays import Ints
from udserve.inference.batching import batches_by_length
from udserve_trainer.networks.kinds import Network
from udserve_trainer.networks.layers import has_bf16, to_tensors, trained_weights
from udserve_trainer.networks.schedule import Schedule
from udserve_trainer.progress import console, progress_bar, time_left
from udserve_trainer.recipe.networks import NetworkRecipe
from udserve_trainer.reporting.curve import Curve
from udserve_trainer.training.checkpoint import Checkpoint

_WIDE = 384  # units
_REPORTS = 10
_REPORTED_POSITIONS = 6_000  # progress is scored on a sample of the dev set
_CHECKPOINT_SECONDS = 120
_DISTILLED_UNTIL = 0.98  # the last steps see only the treebank


class Examples(Protocol):
    @property
    def lengths(self) -> Ints: ...

    def batch(
        self, rows: Ints, random: np.random.Generator | None, /
    ) -> Mapping[str, NDArray[Any]]:
        """With a generator, the examples may be varied at random."""


class Data(NamedTuple):
    gold: Examples
    dev: Examples
    distilled: Examples
    helping: Examples


def fit(
    network: Network, data: Data, schedule: Schedule, seed: int, checkpoint: Checkpoint
) -> Curve:
    """Train in place, going on from the checkpoint if it is of this very run."""
    torch.set_flush_denormal(True)  # the moments of rare rows decay into slow denormals
    device = next(network.parameters()).device
    steps, recipe = _plan(data, schedule, np.random.default_rng(seed)), schedule.recipe
    checkpoint = checkpoint._replace(run=checkpoint.run + _fingerprint(network, data, recipe, seed))
    done, curve = checkpoint.resume(network, schedule)
    name, saved_at = network.name, time.monotonic()

    with _threads(recipe), progress_bar() as progress:
        task = progress.add_task(name, total=len(steps), completed=done)
        for step, (examples, rows) in enumerate(steps[done:], done + 1):
            random = np.random.default_rng([seed, step])
            torch.manual_seed(random.integers(2**62))
            network.train()
            batch = to_tensors(examples.batch(rows, random), device)
            with _autocast(device):
                loss = network.loss(batch)
            torch.autograd.backward(loss / recipe.batch_size)
            schedule.step(step / (len(steps) + 1))
            progress.advance(task)

            if step * _REPORTS // len(steps) > (step - 1) * _REPORTS // len(steps):
                curve[step] = scores = dev_scores(network, data.dev, device)
                shown = "  ".join(f"{metric} {score:.2f}" for metric, score in scores.items())
                console.print(f"{name} step {step}/{len(steps)}  dev {shown}{time_left(progress)}")
            if step == len(steps) or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                checkpoint.save(step, curve, network, schedule)
                saved_at = time.monotonic()
    network.cpu().eval()
    return curve


@torch.no_grad()
def dev_scores(network: Network, dev: Examples, device: torch.device) -> dict[str, float]:
    network.eval()
    results = defaultdict(list)
    sample = np.arange(0, len(dev.lengths), dev.lengths.sum() // _REPORTED_POSITIONS + 1)
    for rows in batches_by_length(dev.lengths[sample], 1000, 100):
        with _autocast(device):
            correct = network.correct(to_tensors(dev.batch(sample[rows], None), device))
        for metric, right in correct.items():
            results[metric].append(right.float())
    return {
        metric: 100 * torch.cat(parts).mean().nan_to_num(1).item()
        for metric, parts in results.items()
    }


def _plan(
    data: Data, schedule: Schedule, random: np.random.Generator
) -> Sequence[tuple[Examples, Ints]]:
    """Every step's batch, with each source's passes spread evenly over the run."""
    timed: list[tuple[float, Examples, Ints]] = []
    recipe = schedule.recipe
    sources = (
        (data.gold, schedule.gold_epochs(data.gold.lengths), 1.0),
        (data.helping, recipe.epochs * recipe.helper_share, _DISTILLED_UNTIL),
        (data.distilled, recipe.distilled_epochs, _DISTILLED_UNTIL),
    )
    for examples, epochs, until in sources:
        for epoch in range(int(np.ceil(epochs))):
            for rows in schedule.batches(examples.lengths, random):
                if (moment := (epoch + random.random()) / epochs) < 1:
                    timed.append((moment * until, examples, rows))
    return [(examples, rows) for _, examples, rows in sorted(timed, key=lambda step: step[0])]


@contextmanager
def _threads(recipe: NetworkRecipe) -> Iterator[None]:
    """One for a small network. More gain little, and stall if another program takes a core."""
    available = torch.get_num_threads()
    torch.set_num_threads(available if recipe.transformer or recipe.units >= _WIDE else 1)
    try:
        yield
    finally:
        torch.set_num_threads(available)


def _autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device))


def _fingerprint(network: Network, data: Data, recipe: NetworkRecipe, seed: int) -> str:
    shapes = [weight.shape for weight in trained_weights(network).values()]
    digest = hashlib.sha256(f"{recipe.model_dump_json()} {seed} {shapes}".encode())
    for examples in (data.gold, data.distilled, data.helping):
        for rows in batches_by_length(examples.lengths, 100_000, 100_000):
            for array in examples.batch(rows, None).values():
                digest.update(array.tobytes())
    return digest.hexdigest()
