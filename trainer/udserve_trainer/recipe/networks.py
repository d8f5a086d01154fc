"""The sizes and the schedule of each network."""

from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from udserve.store.vocabularies import Stride

LemmaRules = Literal["affixes", "scripts", "fewest"]


_TUNING = {
    "epochs": 12,
    "epochs_for": 10_000,
    "distilled_epochs": 0,
    "batch_size": 400,
    "learning_rate": 1e-3,
    "adapter_learning_rate": 3e-4,
    "weight_decay": 0.0,
    "dropout": 0.15,
    "word_dropout": 0.1,
}
# A network that Muon trained is more sensitive: at Adam's usual rate it forgets its language.
_TUNING_AFTER_MUON = {
    "learning_rate": 2e-4,
    "matrix_learning_rate": 4e-4,
    "new_class_learning_rate": 4e-3,
    "dropout": 0.1,
}
# The base's values of these suit its own data.
_NOT_INHERITED = {
    "label_smoothing",
    "treebanks",
    "helper_share",
    "rarest_tag",
    "rarest_rule",
    "lemma_rules",
    "multiwords",
    "certain_multiwords",
    "careless",
    "matrix_learning_rate",
    "new_class_learning_rate",
    "weight_bits",  # four would round a small change away
}
_SHAPE = {
    *("vectors", "common_pieces", "buckets", "layers", "units", "rank", "character_buckets"),
    "feed_forward",
    *("by_character", "transformer", "transformer_revision", "transformer_checksum"),
    *(f"{part}_width" for part in ("word", "spelling", "tag", "arc", "label", "character")),
}


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class NetworkRecipe(Section):
    vocabulary: int = 30_000
    # A file of word vectors, or a Hugging Face model whose embeddings start off the vocabulary.
    vectors: str | None = None
    common_pieces: int = 0  # so many of such a model's first pieces are sure of a place in it
    word_width: int = 96
    spelling_width: PositiveInt = 62
    buckets: PositiveInt = 16_384
    layers: PositiveInt = 3
    units: PositiveInt = 126  # export adds two, and int8 kernels like multiples of 16
    feed_forward: NonNegativeInt = 0  # the width of a block after each inner layer of the BiLSTM
    weight_bits: Literal[4, 8] = 8  # in the stored tables, and in all of a transformer's adapters
    transformer: str | None = None  # a Hugging Face model to adapt, in place of the BiLSTM
    # Which weights those are. Training fills both in, and building a model checks them.
    transformer_revision: str | None = None
    transformer_checksum: str | None = None
    treebanks: tuple[
        str, ...
    ] = ()  # whose styles are told apart from the served one; from the data
    rank: PositiveInt = 16
    adapter_learning_rate: float = 7e-4

    epochs: PositiveFloat = 120  # passes over the treebank
    # `epochs` holds for a treebank of this many words, and grows as the square root of how much
    # smaller the real one is. A recipe that sets only `epochs` gets just so many.
    epochs_for: PositiveInt | None = 25_000
    helper_share: PositiveFloat = 1  # of so many passes, over the helpers
    distilled_epochs: float = 0  # passes over the teacher's text, mixed into those
    batch_size: PositiveInt = 800  # padded positions
    learning_rate: float = 3e-3
    matrix_learning_rate: float = 0  # above 0, Muon trains the BiLSTM's matrices at this rate
    # Above 0, the tags and relations that a base lacks learn at this rate, and the rows that score
    # its own stay as they are.
    new_class_learning_rate: float = 0
    clipping: float = 2.0  # of the gradient's norm; 0 for none
    weight_decay: float = 0.01
    dropout: float = 0.3
    word_dropout: float = 0.2

    @model_validator(mode="before")
    @classmethod
    def _own_epochs_are_exact(cls, given: Any) -> Any:
        return (
            {"epochs_for": None} | given if isinstance(given, dict) and "epochs" in given else given
        )

    def tuning(self, base: Self, same_language: bool) -> Self:
        """With the base's shape, and a gentler schedule unless this recipe has its own."""
        own = self.model_dump(include=self.model_fields_set - _SHAPE)
        schedule = self.model_dump(include=_NOT_INHERITED) | _TUNING
        if same_language and base.matrix_learning_rate and not base.transformer:
            schedule |= _TUNING_AFTER_MUON
        kind = type(base) if isinstance(base, type(self)) else type(self)
        return kind.model_validate(base.model_dump() | schedule | own)

    def has_usual_shape(self) -> bool:
        return True

    def scaled_to(self, words: int) -> Self:
        epochs = self.epochs * ((self.epochs_for or words) / words) ** 0.5
        return self.model_copy(update={"epochs": round(epochs) or epochs, "epochs_for": None})


class ParserRecipe(NetworkRecipe):
    tag_width: PositiveInt = 128
    arc_width: PositiveInt = 96
    label_width: PositiveInt = 112
    label_smoothing: float = 0.03
    headlines: float = 0.05  # the share of sentences that are shown in Title Case or in capitals
    rarest_tag: PositiveInt = 1  # one that is seen fewer times is never predicted
    rarest_rule: PositiveInt = 2  # a lemma rule that is seen once is most often a typo
    lemma_rules: LemmaRules = "fewest"
    remember_lemmas: bool = True  # where the treebank has one lemma for a word, it beats the rule
    # For UPOS, XPOS, FEATS, the lemma rule, the head and the relation.
    loss_weights: tuple[float, float, float, float, float, float] = (0.7, 0.5, 0.5, 0.7, 2, 1)

    def reads_letters(self) -> bool:
        return False


class SegmenterRecipe(NetworkRecipe):
    vocabulary: int = 20_000
    word_width: int = 40
    spelling_width: PositiveInt = 38
    buckets: PositiveInt = 8_192
    layers: PositiveInt = 2
    units: PositiveInt = 46
    character_width: PositiveInt = 24
    character_buckets: PositiveInt = 16_384
    # Further multi-word tokens, for a treebank that has too few: the words, by UPOS and token.
    multiwords: dict[str, dict[str, str]] = {}
    certain_multiwords: bool = True  # those beyond doubt are expanded whatever the network says
    window: PositiveInt = Stride().window
    # The share of passages that lose full stops and first capitals. It helps with informal text,
    # but from a small treebank alone the network learns to end sentences where nothing does.
    careless: float = 0.03
    tag_weight: float = 0.15  # of the loss for UPOS, which is learnt on the side

    epochs: PositiveFloat = 40
    batch_size: PositiveInt = 1_200
    learning_rate: float = 5e-3
    weight_decay: float = 0.3
    dropout: float = 0.15
    word_dropout: float = 0.25

    def stride(self) -> Stride:
        return Stride(self.window)
