"""The base of every JSON shape that users send or get."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


class Shape(BaseModel):
    """Strict: no unknown field, no "0.5" for 0.5, no NaN."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


MAX_NAME = 200


def is_key(value: object) -> bool:
    return type(value) is str and 0 < len(value) <= MAX_NAME and value.isprintable()


def _printable(text: str) -> str:
    if not is_key(text):
        raise ValueError("must be printable characters")
    return text


def _not_blank(text: str) -> str:
    if text.isspace():
        raise ValueError("must not be blank")
    return text


Key = Annotated[str, Field(min_length=1, max_length=MAX_NAME), AfterValidator(_printable)]
"""What a learner calls a decision or a model."""
Name = Annotated[Key, AfterValidator(_not_blank)]
"""What the owner calls something."""
Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Sanitized = Annotated[
    bool,
    Field(description="Whether NaN or an infinity became null, or half a surrogate pair U+FFFD."),
]
