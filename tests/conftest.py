import os
from pathlib import Path

import pytest

import udserve
from samples import prose, toy_treebank
from servers import running_server

DATA = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def no_models_of_the_user(tmp_path_factory):
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("user-data"))


@pytest.fixture(scope="session")
def data():
    """Treebanks and other inputs that are not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("no data folder")
    return DATA


@pytest.fixture(scope="session")
def english():
    return udserve.load("en_ewt")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("server"), workers=2) as running:
        yield running


@pytest.fixture(scope="session")
def tiny_transformer(tmp_path_factory):
    """A RoBERTa with random weights, in a folder as Hugging Face lays it out."""
    import tokenizers
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("transformer")
    pieces = tokenizers.ByteLevelBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    pieces.train_from_iterator([prose(0, 50), toy_treebank(0, 20)], 330, special_tokens=specials)
    pieces.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    pieces.save(str(folder / "tokenizer.json"))
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.RobertaConfig(
        vocab_size=330, num_hidden_layers=3, max_position_embeddings=514, **sizes
    )
    torch.manual_seed(0)
    transformers.RobertaModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(params=["float32", "bf16"])
def either_precision(request, monkeypatch):
    """Training as on a CPU without bf16, and as on one with it if this one has it."""
    import torch

    from udserve_trainer.networks import muon
    from udserve_trainer.training import loop

    if request.param == "bf16" and not loop.has_bf16(torch.device("cpu")):
        pytest.skip("this CPU has no bf16")
    for module in (loop, muon):
        monkeypatch.setattr(module, "has_bf16", lambda _: request.param == "bf16")
