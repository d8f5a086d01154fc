"""The joint tagger and parser: one encoder, four classifiers, biaffine arcs and labels."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, leaky_relu

from udserve.analysis.arcs import DISTANCE_CLASS, DISTANCE_CLASSES, FARTHEST
from udserve.runtime.manifest import Labels
from udserve_trainer.networks.layers import Batch, WordEmbedding
from udserve_trainer.networks.transformer import make_encoder
from udserve_trainer.recipe import ParserRecipe

IGNORED = -100  # a target that adds no loss
LEAK = 0.1
_ARC_WEIGHT = 2.0
_TAG_WEIGHTS = (0.7, 0.5, 0.5, 0.7)


class Scores(NamedTuple):
    tags: Tensor  # [W, UPOS + XPOS + FEATS + lemma rules]
    queries: Tensor  # [W, arc width + DISTANCE_CLASSES] the word as a dependent
    keys: Tensor  # [W, arc width] the word as a head
    dependents: Tensor  # [W, label width]
    governors: Tensor  # [W, label width]


class Parser(nn.Module):
    def __init__(
        self, recipe: ParserRecipe, labels: Labels, words: int, pretrained: Tensor | None = None
    ) -> None:
        super().__init__()
        self.embedding = WordEmbedding(recipe, words, pretrained)
        self.encoder = make_encoder(recipe, self.embedding.width)
        self.dropout = nn.Dropout(recipe.dropout)
        self.smoothing = recipe.label_smoothing
        self.tag_counts = [len(values) for values in labels.tag_sets()]
        self.role_widths = [recipe.arc_width] * 2 + [recipe.label_width] * 2

        self.tag_hidden = nn.Linear(self.encoder.width, recipe.tag_width)
        self.tag_shortcut = nn.Linear(self.embedding.width, recipe.tag_width)
        self.tag_output = nn.Linear(recipe.tag_width, sum(self.tag_counts))
        self.roles = nn.Linear(self.encoder.width, sum(self.role_widths))
        self.arc = nn.Linear(recipe.arc_width, recipe.arc_width + DISTANCE_CLASSES)
        # Biaffine (Dozat and Manning 2017), with a diagonal matrix for each label.
        self.label = nn.Linear(3 * recipe.label_width, len(labels.deprels))
        nn.init.zeros_(self.arc.weight)

    def forward(self, batch: Batch) -> Scores:
        vectors = self.dropout(self.embedding(batch["features"]))
        states = self.encoder(vectors, batch)
        hidden = torch.tanh(self.tag_hidden(states) + self.tag_shortcut(vectors))
        roles = self.dropout(leaky_relu(self.roles(states), LEAK))
        arc_dependents, keys, dependents, governors = torch.split(roles, self.role_widths, dim=1)
        tags = self.tag_output(self.dropout(hidden))
        return Scores(tags, self.arc(arc_dependents), keys, dependents, governors)

    def label_scores(self, dependents: Tensor, governors: Tensor) -> Tensor:
        return self.label.forward(torch.cat([dependents, governors, dependents * governors], dim=1))

    def arc_scores(self, scores: Scores, batch: Batch) -> Tensor:
        """[W, T] each word's heads by position in the sentence; its own position is the root."""
        grid, device = batch["grid"].T, scores.keys.device
        rows, steps = grid.shape
        queries = scores.queries.index_select(0, grid.flatten()).view(rows, steps, -1)
        keys = scores.keys.index_select(0, grid.flatten()).view(rows, steps, -1)
        queries, biases = torch.split(queries, [keys.shape[2], DISTANCE_CLASSES], dim=2)
        position = torch.arange(steps, device=device)
        offsets = (position - position[:, None]).clamp(-FARTHEST, FARTHEST)
        classes = torch.as_tensor(DISTANCE_CLASS, device=device)[FARTHEST + offsets]
        arcs: Tensor = queries @ keys.mT + biases.gather(2, classes.expand(rows, -1, -1))
        arcs = arcs.masked_fill(position >= batch["lengths"][:, None, None], -torch.inf)
        return arcs.transpose(0, 1).flatten(0, 1).index_select(0, batch["cells"])

    def loss(self, batch: Batch) -> Tensor:
        """Summed over words. Targets: UPOS, XPOS, FEATS, lemma rule, head position, label."""
        scores = self.forward(batch)
        *tags, heads, deprels = batch["targets"].T
        loss = _ARC_WEIGHT * cross_entropy(self.arc_scores(scores, batch), heads, reduction="sum")
        governors = scores.governors.index_select(0, word_indices(heads.clamp(min=0), batch))
        outputs = [
            *torch.split(scores.tags, self.tag_counts, dim=1),
            self.label_scores(scores.dependents, governors),
        ]
        for weight, logits, gold in zip((*_TAG_WEIGHTS, 1), outputs, (*tags, deprels), strict=True):
            loss = loss + weight * cross_entropy(
                logits, gold, reduction="sum", label_smoothing=self.smoothing
            )
        return loss

    def correct(self, batch: Batch) -> dict[str, Tensor]:
        """[W] which words are right, taking the best head of each with no search for a tree."""
        scores = self.forward(batch)
        heads = self.arc_scores(scores, batch).argmax(dim=1)
        labels = self.label_scores(scores.dependents, scores.governors[word_indices(heads, batch)])
        tags = [logits.argmax(dim=1) for logits in torch.split(scores.tags, self.tag_counts, dim=1)]
        predicted = torch.stack([*tags, heads, labels.argmax(dim=1)], dim=1)
        right = ((predicted == batch["targets"]) | (batch["targets"] == IGNORED)).T
        return {"UPOS": right[0], "Lemmas": right[3], "UAS": right[4], "LAS": right[4] & right[5]}


def word_indices(positions: Tensor, batch: Batch) -> Tensor:
    """[W] positions within each word's sentence, as indices into the batch."""
    return batch["grid"][positions, batch["cells"] % len(batch["lengths"])]
