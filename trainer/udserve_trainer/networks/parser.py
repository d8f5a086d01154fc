"""The joint tagger and parser: one encoder, four classifiers, biaffine arcs and labels."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, leaky_relu

from udserve.analysis.arcs import DISTANCE_CLASS, DISTANCE_CLASSES, FARTHEST
from udserve.building.heads import LEAK
from udserve.store.vocabularies import Labels
from udserve_trainer.data.parser_examples import IGNORED, SHORTLISTED
from udserve_trainer.networks.embedding import WordEmbedding
from udserve_trainer.networks.layers import Batch, Dropout
from udserve_trainer.networks.transformer import make_encoder
from udserve_trainer.recipe.networks import ParserRecipe

_HEAD = 4  # among the targets
_TEMPERATURE = 2.0


class Scores(NamedTuple):
    tags: Tensor  # [W, UPOS + XPOS + FEATS + lemma rules]
    queries: Tensor  # [W, arc width + DISTANCE_CLASSES] the word as a dependent
    keys: Tensor  # [W, arc width] the word as a head
    dependents: Tensor  # [W, label width]
    governors: Tensor  # [W, label width]


class ParserNetwork(nn.Module):
    name = "parser"

    def __init__(
        self, recipe: ParserRecipe, labels: Labels, words: int, pretrained: Tensor | None = None
    ) -> None:
        super().__init__()
        self.embedding = WordEmbedding(recipe, words, pretrained)
        self.encoder = make_encoder(recipe, self.embedding.width)
        self.add_heads(recipe, labels, self.encoder.width)

    def add_heads(self, recipe: ParserRecipe, labels: Labels, width: int) -> None:
        self.dropout = Dropout(recipe.dropout)
        self.smoothing, self.loss_weights = recipe.label_smoothing, recipe.loss_weights
        self.tag_counts = [len(values) for values in labels.tag_sets()]
        self.role_widths = [recipe.arc_width] * 2 + [recipe.label_width] * 2
        self.tag_hidden = nn.Linear(width, recipe.tag_width)
        self.tag_shortcut = nn.Linear(self.embedding.width, recipe.tag_width)
        self.tag_output = nn.Linear(recipe.tag_width, sum(self.tag_counts))
        self.roles = nn.Linear(width, sum(self.role_widths))
        # Biaffine (Dozat and Manning 2017), with a diagonal matrix for each label and a bias for
        # each distance. A word is scored as the root by its arc to itself.
        self.arc = nn.Linear(recipe.arc_width, recipe.arc_width + DISTANCE_CLASSES)
        self.label = nn.Linear(3 * recipe.label_width, len(labels.deprels))
        nn.init.zeros_(self.arc.weight)

    def forward(self, batch: Batch) -> Scores:
        vectors = self.dropout(self.embedding(batch))
        states = self.encoder(vectors, batch)
        return Scores(self.tag_scores(states, vectors), *self.role_vectors(states))

    def tag_scores(self, states: Tensor, vectors: Tensor) -> Tensor:
        hidden = torch.tanh(self.tag_hidden(states) + self.tag_shortcut(vectors))
        return self.tag_output.forward(self.dropout(hidden))

    def role_vectors(self, states: Tensor) -> list[Tensor]:
        roles = self.dropout(leaky_relu(self.roles(states), LEAK))
        arc_dependents, *others = torch.split(roles, self.role_widths, dim=1)
        return [self.arc(arc_dependents), *others]

    def label_scores(self, dependents: Tensor, governors: Tensor) -> Tensor:
        products = self.label_products(dependents, governors)
        return self.label.forward(torch.cat([dependents, governors, products], dim=1))

    def label_products(self, dependents: Tensor, governors: Tensor) -> Tensor:
        return dependents * governors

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
        scores, targets = self.forward(batch), batch["targets"]
        heads = word_indices(targets[:, _HEAD].clamp(min=0), batch)
        outputs = [
            *torch.split(scores.tags, self.tag_counts, dim=1),
            self.arc_scores(scores, batch),
            self.label_scores(scores.dependents, scores.governors.index_select(0, heads)),
        ]
        losses = []
        for column, (weight, logits) in enumerate(zip(self.loss_weights, outputs, strict=True)):
            if "choices" in batch and column in SHORTLISTED:
                at = SHORTLISTED.index(column)
                loss = _soft_loss(logits, batch["choices"][:, at], batch["logits"][:, at])
            else:
                smoothing = 0.0 if column == _HEAD else self.smoothing
                gold = targets[:, column]
                loss = cross_entropy(logits, gold, reduction="sum", label_smoothing=smoothing)
            losses.append(weight * loss)
        return torch.stack(losses).sum()

    def correct(self, batch: Batch) -> dict[str, Tensor]:
        right = ~self.mistakes(batch).T
        return {"UPOS": right[0], "Lemmas": right[3], "UAS": right[4], "LAS": right[4] & right[5]}

    def mistakes(self, batch: Batch) -> Tensor:
        """[W, 6] as the targets, taking the best head of each word with no search for a tree."""
        scores = self.forward(batch)
        heads = self.arc_scores(scores, batch).argmax(dim=1)
        labels = self.label_scores(scores.dependents, scores.governors[word_indices(heads, batch)])
        tags = [logits.argmax(dim=1) for logits in torch.split(scores.tags, self.tag_counts, dim=1)]
        predicted = torch.stack([*tags, heads, labels.argmax(dim=1)], dim=1)
        return (predicted != batch["targets"]) & (batch["targets"] != IGNORED)


def _soft_loss(logits: Tensor, choices: Tensor, teacher: Tensor) -> Tensor:
    """Cross entropy with the teacher's best few choices, both softened (Hinton et al. 2015)."""
    own = (logits.float() / _TEMPERATURE).log_softmax(dim=1).gather(1, choices.clamp(min=0).long())
    wanted = (teacher.float() / _TEMPERATURE).softmax(dim=1)
    return -_TEMPERATURE * (wanted * own.masked_fill(choices < 0, 0)).sum()


def word_indices(positions: Tensor, batch: Batch) -> Tensor:
    """[W] positions within each word's sentence, as indices into the batch."""
    return batch["grid"][positions, batch["cells"] % len(batch["lengths"])]
