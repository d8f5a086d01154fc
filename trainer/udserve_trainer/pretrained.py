"""Pretrained models, by Hugging Face name or from a folder.

`transformers` takes seconds to import, and a recipe with no pretrained part can do without it.
"""

from typing import Any

from tokenizers import Tokenizer

from udserve.errors import InputError

_EXPORTABLE = ("bert", "camembert", "roberta", "xlm-roberta")


def load_tokenizer(name: str) -> Tokenizer:
    tokenizer: Tokenizer = _load("AutoTokenizer", name).backend_tokenizer
    return tokenizer


def load_transformer(name: str) -> Any:
    if (kind := _load("AutoConfig", name).model_type) not in _EXPORTABLE:
        raise InputError(f"{name} is a {kind}; the encoder must be a {' or '.join(_EXPORTABLE)}")
    return _load(
        "AutoModel",
        name,
        add_pooling_layer=False,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
        attn_implementation="eager",  # on rows this short, quicker than the fused kernel
    )


def _load(loader: str, name: str, **options: Any) -> Any:
    import transformers

    logging: Any = transformers.logging
    logging.set_verbosity_error()  # it would list the language-model head that we leave out
    logging.disable_progress_bar()
    try:
        return getattr(transformers, loader).from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the pretrained model {name}: {error}") from None
