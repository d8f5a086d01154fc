"""The shapes of JSON replies."""

from typing import Any, Self

from pydantic import BaseModel, Field

from udserve.store.catalogue import DEFAULT_MODEL, Entry, State
from udserve.store.index import Listed, language_name, shipped
from udserve.store.manifest import is_non_commercial
from udserve.store.names import not_installed


class Word(BaseModel):
    id: int
    form: str
    lemma: str | None
    upos: str | None
    xpos: str | None
    feats: dict[str, str] | None
    head: int | None
    deprel: str | None
    start: int | None
    end: int | None
    misc: dict[str, str] | None
    confidence: dict[str, float] | None = Field(None, description="On request: `upos`, `head`.")


class Token(BaseModel):
    form: str
    start: int | None
    end: int | None
    words: list[int]
    misc: dict[str, str] | None = Field(None, description="Of a multi-word token that has any.")


class Sentence(BaseModel):
    paragraph_id: int
    id: str | None
    text: str | None
    comments: list[str]
    tokens: list[Token]
    words: list[Word]


class Document(BaseModel):
    id: str | int | None
    meta: dict[str, Any] | None
    model: str
    sentences: list[Sentence]


class ProcessReply(BaseModel):
    model: str
    documents: list[Document]


class UdpipeReply(BaseModel):
    model: str
    acknowledgements: list[str]
    result: str


class ModelDetails(BaseModel):
    aliases: list[str]
    language: str | None
    language_name: str | None
    state: State
    licence: str | None
    non_commercial: bool
    problem: str | None = Field(description="Why the model cannot be served, if it cannot.")

    @classmethod
    def of(cls, entry: Entry) -> Self:
        licence = entry.manifest.licence if entry.manifest else None
        language = entry.manifest.language if entry.manifest else None
        return cls(
            aliases=entry.aliases,
            language=language,
            language_name=language_name(language),
            state=entry.state,
            licence=licence,
            non_commercial=is_non_commercial(licence),
            problem=entry.problem,
        )

    @classmethod
    def available(cls, model: Listed) -> Self:
        return cls(
            aliases=model.aliases,
            language=model.language,
            language_name=model.language_name,
            state="available",
            licence=model.licence,
            non_commercial=is_non_commercial(model.licence),
            problem=str(not_installed(model.name)),
        )


class ModelsReply(BaseModel):
    models: dict[str, list[str]] = Field(description="The steps of each model that can be served.")
    default_model: str
    details: dict[str, ModelDetails]
    available: dict[str, ModelDetails] = Field(description="What `udserve install` can add.")

    @classmethod
    def of(cls, entries: list[Entry]) -> Self:
        details = {entry.name: ModelDetails.of(entry) for entry in entries}
        steps = ["tokenizer", "tagger", "parser"]
        servable = {entry.name: steps for entry in entries if not entry.problem}
        others = {
            each.name: ModelDetails.available(each)
            for each in shipped()
            if each.name not in details
        }
        return cls(models=servable, default_model=DEFAULT_MODEL, details=details, available=others)


class Status(BaseModel):
    status: str = "ok"


class Problem(BaseModel):
    detail: str
