"""Pretrained models, by Hugging Face name or from a folder.

`transformers` takes seconds to import, and a recipe with no pretrained part can do without it.
"""

from typing import Any

from tokenizers import Tokenizer


def load_tokenizer(name: str) -> Tokenizer:
    from transformers import AutoTokenizer

    wrapper: Any = AutoTokenizer.from_pretrained(name)
    tokenizer: Tokenizer = wrapper.backend_tokenizer
    return tokenizer


def load_transformer(name: str) -> Any:
    import transformers

    logging: Any = transformers.logging
    logging.set_verbosity_error()  # it would list the language-model head that we leave out
    logging.disable_progress_bar()
    return transformers.AutoModel.from_pretrained(
        name,
        add_pooling_layer=False,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
        attn_implementation="eager",  # on rows this short, quicker than the fused kernel
    )
