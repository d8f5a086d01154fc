"""Documents that come as JSON, in a request or on a line of a file."""

from typing import Annotated, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from udserve.errors import InputError
from udserve.formats.pieces import Document, chunks_of
from udserve.formats.tokenized import as_vertical


class JsonDocument(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    id: str | Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    text: str | None = None
    sentences: list[list[str]] | None = Field(None, description="Your own words, by sentence.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        fields = type(self).model_fields
        sources = [name for name in ("text", "sentences", "documents") if name in fields]
        if sum(getattr(self, name) is not None for name in sources) != 1:
            raise ValueError(f"give exactly one of {', '.join(sources)}")
        return self

    def document(self, text_format: str) -> Document:
        if self.text is not None:
            return Document(chunks_of(self.text), self.id, text_format)
        return Document(as_vertical(self.sentences or ()), self.id, "vertical")


class JsonLine(JsonDocument):
    model_config = ConfigDict(extra="ignore")  # corpora carry all sorts of other fields


Shape = TypeVar("Shape", bound=JsonDocument)


def read_json(shape: type[Shape], content: bytes) -> Shape:
    try:
        return shape.model_validate_json(content)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = ".".join(map(str, fault["loc"]))[:200]
        reason = fault["msg"].removeprefix("Value error, ")
        raise InputError(f"{place}: {reason}" if place else reason) from None
