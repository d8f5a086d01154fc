"""Pretrained models, by Hugging Face name or from a folder.

`transformers` takes seconds to import, and a recipe with no pretrained part can do without it.
"""

from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from udserve.building.base import base_checksum, check_pin
from udserve.errors import InputError
from udserve_trainer.recipe.model import Recipe
from udserve_trainer.recipe.networks import NetworkRecipe

_EXPORTABLE = ("bert", "camembert", "roberta", "xlm-roberta")


def load_tokenizer(name: str, revision: str | None = None) -> Tokenizer:
    tokenizer: Tokenizer = _load("AutoTokenizer", name, revision=revision).backend_tokenizer
    return tokenizer


def load_transformer(name: str, revision: str | None = None) -> Any:
    if (kind := _load("AutoConfig", name, revision=revision).model_type) not in _EXPORTABLE:
        raise InputError(f"{name} is a {kind}; the encoder must be a {' or '.join(_EXPORTABLE)}")
    return _load(
        "AutoModel",
        name,
        revision=revision,
        dtype="float32",  # however it is stored
        add_pooling_layer=False,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
        attn_implementation="eager",  # on rows this short, quicker than the fused kernel
    )


def load_encoder(recipe: NetworkRecipe) -> Any:
    """The recipe's transformer, checked against its pin. Adapters fit no other weights."""
    name, revision = str(recipe.transformer), recipe.transformer_revision
    model = load_transformer(name, revision)
    if recipe.transformer_checksum:
        check_pin(name, recipe.transformer_checksum, _checksum(model, name, revision))
    return model


def pinned(recipe: Recipe) -> Recipe:
    """With the revision and the checksum of its transformer, if it has one."""
    parser = recipe.parser
    if not (name := parser.transformer):
        return recipe
    revision, checksum = parser.transformer_revision, parser.transformer_checksum
    if not checksum:
        model = load_transformer(name, revision)
        revision = _revision(name, revision)
        checksum = _checksum(model, name, revision)
    pin = {"transformer_revision": revision, "transformer_checksum": checksum}
    segmenter = recipe.segmenter.model_copy(update=pin if recipe.segmenter.transformer else {})
    return recipe.model_copy(
        update={"segmenter": segmenter, "parser": parser.model_copy(update=pin)}
    )


def _revision(name: str, wanted: str | None) -> str | None:
    """The commit of the copy that has just been loaded; None for a folder."""
    from huggingface_hub import try_to_load_from_cache

    cached = not Path(name).is_dir() and try_to_load_from_cache(
        name, "config.json", revision=wanted
    )
    return Path(cached).parent.name if isinstance(cached, str) else None


def _checksum(model: Any, name: str, revision: str | None) -> str:
    tensors = (weight.detach().contiguous().numpy() for weight in model.parameters())
    return base_checksum(tensors, load_tokenizer(name, revision).get_vocab())


def _load(loader: str, name: str, **options: Any) -> Any:
    import transformers

    logging: Any = transformers.logging
    logging.set_verbosity_error()  # it would list the language-model head that we leave out
    logging.disable_progress_bar()
    try:
        return getattr(transformers, loader).from_pretrained(name, **options)
    except Exception as error:  # a cut download or a damaged file can raise nearly anything
        raise InputError(f"cannot load the pretrained model {name}: {error}") from None
