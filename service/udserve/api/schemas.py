"""The shapes of JSON requests and replies."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Switch = str | bool | None
Id = str | Annotated[int, Field(ge=-(2**63), lt=2**63)] | None


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class DocumentRequest(Strict):
    id: Id = None
    text: str | None = None
    sentences: list[list[str]] | None = Field(None, description="Your own words, by sentence.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        sources = [name for name in ("text", "sentences", "documents") if hasattr(self, name)]
        if sum(getattr(self, name) is not None for name in sources) != 1:
            raise ValueError(f"give exactly one of {', '.join(sources)}")
        return self


class ProcessRequest(DocumentRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Dogs bark."}]})

    documents: list[DocumentRequest] | None = None
    model: str | None = None
    input: str | None = None
    output: str | None = None
    tokenizer: str | None = None
    tagger: Switch = None
    parser: Switch = None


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


class Token(BaseModel):
    form: str
    start: int | None
    end: int | None
    words: list[int]


class Sentence(BaseModel):
    text: str | None
    tokens: list[Token]
    words: list[Word]


class Document(BaseModel):
    id: str | int | None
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
    licence: str | None
    problem: str | None = Field(description="Why the model cannot be served, if it cannot.")


class ModelsReply(BaseModel):
    models: dict[str, list[str]] = Field(description="The steps of each model that can be served.")
    default_model: str
    details: dict[str, ModelDetails]


class Problem(BaseModel):
    detail: str
