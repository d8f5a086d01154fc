"""Which words get a vector of their own, and pretrained vectors to start them from."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from udserve.analysis.features import Lexicon
from udserve.characters import fold
from udserve_trainer.pretrained import load_tokenizer, load_transformer
from udserve_trainer.recipe import NetworkRecipe

_LONGEST_WORD = 24
_PRETRAINED_WIDTH = 256
_MULTILINGUAL_SIZE = 100_000  # pieces


class Vocabulary(NamedTuple):
    lexicon: Lexicon
    pretrained: Tensor | None  # [words + 1, width]


def build_vocabulary(forms: Iterable[str], recipe: NetworkRecipe) -> Vocabulary:
    counts: Counter[str] = Counter()
    for form, count in Counter(forms).items():
        if len(form) <= _LONGEST_WORD:
            counts[fold(form)] += count
    if recipe.vectors is None:
        return Vocabulary(Lexicon(_commonest(counts, recipe.vocabulary), recipe.buckets), None)

    tokenizer = load_tokenizer(recipe.vectors)
    if tokenizer.get_vocab_size() < _MULTILINGUAL_SIZE:
        # A word that the pretrained model keeps whole has a good vector even if we never see it.
        chosen = list(range(tokenizer.get_vocab_size()))
    else:  # the stems of this language's words, for unknown words to borrow
        seen = tokenizer.encode_batch([" " + word for word in counts], add_special_tokens=False)
        chosen = sorted({word.ids[0] for word in seen if word.ids})
    entries = tokenizer.decode_batch([[piece] for piece in chosen])
    counts.update(2 * sorted({fold(word) for word in map(str.strip, entries) if word.isalpha()}))
    words = _commonest(counts, recipe.vocabulary)
    table = load_transformer(recipe.vectors).get_input_embeddings().weight.detach()
    pieces = tokenizer.encode_batch([" " + word for word in words], add_special_tokens=False)
    vectors = torch.stack([table[word.ids or [0]].mean(dim=0) for word in pieces])
    return Vocabulary(Lexicon(words, recipe.buckets), _principal_components(vectors))


def _commonest(counts: Counter[str], limit: int) -> list[str]:
    # Words seen once stay unknown, so that the network learns what to do with unknown words.
    return [word for word, count in counts.most_common(limit) if count > 1]


def _principal_components(vectors: Tensor) -> Tensor:
    centred = torch.nn.functional.normalize(vectors - vectors.mean(dim=0))
    axes = torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -_PRETRAINED_WIDTH:]
    reduced: Tensor = centred @ axes
    return torch.cat([torch.zeros_like(reduced[:1]), 0.4 * reduced / reduced.std()])
