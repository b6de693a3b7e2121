"""The types of question. Each checks its own answers; one that can come first also scores them."""

import math
from abc import abstractmethod
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from afterdraw.shapes import Name, Shape

QUESTION_NAME = r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$"


class BaseQuestion(Shape):
    name: str = Field(pattern=QUESTION_NAME, description="Its key in `answers`.")
    prompt: str | None = Field(
        None, max_length=1000, description="What the rater is asked. By default, the name."
    )
    required: bool = Field(True, description="Whether every review must answer it.")

    @abstractmethod
    def check(self, answer: Any, output: Any) -> None:
        """Raise ValueError with what the answer must be."""


class Scoring(BaseQuestion):
    @abstractmethod
    def score(self, answer: Any) -> float:
        """From 0, the worst, to 1."""


class Binary(Scoring):
    """True scores 1 and false scores 0."""

    type: Literal["binary"]

    def check(self, answer: Any, output: Any) -> None:
        if not isinstance(answer, bool):
            raise ValueError("true or false")

    def score(self, answer: Any) -> float:
        return float(answer)


class _Range(Scoring):
    min: float
    max: float

    @model_validator(mode="after")
    def _has_range(self) -> Self:
        if not 0 < self.max - self.min < math.inf:
            raise ValueError("`min` must be below `max`")
        return self

    def holds(self, answer: Any) -> bool:
        return type(answer) in (int, float) and self.min <= answer <= self.max

    def score(self, answer: Any) -> float:
        return abs(float(answer) - self.min) / (self.max - self.min)


class Number(_Range):
    """The score runs evenly from 0 at `min` to 1 at `max`."""

    type: Literal["number"]
    min: float = 0
    max: float = 1

    def check(self, answer: Any, output: Any) -> None:
        if not self.holds(answer):
            raise ValueError(f"a number from {self.min:g} to {self.max:g}")


class Scale(_Range):
    """Whole numbers, each on its own key. The score runs evenly from 0 at `min` to 1 at `max`."""

    type: Literal["scale"]
    min: int = Field(1, ge=0)
    max: int = Field(5, le=10)

    def check(self, answer: Any, output: Any) -> None:
        if not self.holds(answer) or answer % 1:
            raise ValueError(f"a whole number from {self.min} to {self.max}")


class _Options(Scoring):
    options: list[Name] = Field(min_length=2, max_length=200)
    scores: list[Annotated[float, Field(ge=0, le=1)]] | None = Field(
        None, description="One for each option."
    )

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if len(set(self.options)) < len(self.options):
            raise ValueError("two options are the same")
        if self.scores is not None and len(self.scores) != len(self.options):
            raise ValueError("`scores` needs one score for each option")
        return self


class Choice(_Options):
    """One option. Without `scores`, they run evenly from 1 for the first to 0 for the last."""

    type: Literal["choice"]

    def check(self, answer: Any, output: Any) -> None:
        if answer not in self.options:
            raise ValueError("one of the question's options")

    def score(self, answer: Any) -> float:
        place = self.options.index(answer)
        return self.scores[place] if self.scores else 1 - place / (len(self.options) - 1)


class Choices(_Options):
    """Any number of options, each a fault. None scores 1; else the lowest of `scores`, or 0."""

    type: Literal["choices"]

    def check(self, answer: Any, output: Any) -> None:
        known = isinstance(answer, list) and all(option in self.options for option in answer)
        if not known or len(set(answer)) < len(answer):
            raise ValueError("a list of the question's options, each at most once")

    def score(self, answer: Any) -> float:
        scores = self.scores or [0.0] * len(self.options)
        return min((scores[self.options.index(option)] for option in answer), default=1.0)


def is_pair(output: Any) -> bool:
    return isinstance(output, list) and len(output) == 2


class Comparison(Scoring):
    """Which of the output's two items is better. "first" scores 1, "tie" 0.5 and "second" 0.

    Raters get the two in random order. Labels are in the order that was posted.
    """

    type: Literal["comparison"]

    def check(self, answer: Any, output: Any) -> None:
        if not is_pair(output):
            raise ValueError("left out, as this output is not a list of two. Use `cannot_judge`")
        if answer not in ("first", "second", "tie"):
            raise ValueError('"first", "second" or "tie"')

    def score(self, answer: Any) -> float:
        return {"first": 1.0, "tie": 0.5, "second": 0.0}[answer]


def count_steps(output: Any) -> int:
    """The items of the output, or of its `steps` or `frames`. Anything else is one step."""
    if isinstance(output, dict):
        output = output.get("steps") or output.get("frames")
    return len(output) if isinstance(output, list) and output else 1


class Steps(Scoring):
    """A mark for each step of an episode: true, false, or from 0 to 1. The score is their mean."""

    type: Literal["steps"]

    def check(self, answer: Any, output: Any) -> None:
        count = count_steps(output)
        marks = answer if isinstance(answer, list) and len(answer) == count else [None]
        if not all(isinstance(mark, int | float) and 0 <= mark <= 1 for mark in marks):
            raise ValueError(
                f"a list of {count}: true, false or a number from 0 to 1 for each step"
            )

    def score(self, answer: Any) -> float:
        return float(sum(answer) / len(answer))


class Text(BaseQuestion):
    """Free text."""

    type: Literal["text"]
    required: bool = False

    def check(self, answer: Any, output: Any) -> None:
        if not isinstance(answer, str):
            raise ValueError("a string")


class Correction(BaseQuestion):
    """What the output should have been: any JSON value."""

    type: Literal["correction"]
    required: bool = False

    def check(self, answer: Any, output: Any) -> None:
        """Whatever can be an output can be a correction."""


Question = Annotated[
    Binary | Scale | Number | Choice | Choices | Comparison | Steps | Text | Correction,
    Field(discriminator="type"),
]
