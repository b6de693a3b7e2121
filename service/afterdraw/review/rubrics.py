"""Rubrics. A version never changes, and a decision keeps the one in force at its commit."""

from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import Field, field_validator
from sqlalchemy import Connection, and_, bindparam, insert, select

from afterdraw import jsontext
from afterdraw.db.tables import decision_log, rubrics
from afterdraw.log.logs import OpenLog, seal_content
from afterdraw.log.stream import Stream
from afterdraw.problems import Invalid, quoted
from afterdraw.protocol import entries
from afterdraw.review.periods import begin_period
from afterdraw.review.questions import Binary, Correction, Question, Scoring, Text
from afterdraw.shapes import Shape

_LATEST = 2**63 - 1
_IN_FORCE = (
    select(decision_log.c.entry, decision_log.c.content)
    .join(
        rubrics,
        and_(rubrics.c.stream_id == decision_log.c.stream_id, rubrics.c.idx == decision_log.c.idx),
    )
    .where(rubrics.c.stream_id == bindparam("stream"), rubrics.c.idx < bindparam("index"))
    .order_by(rubrics.c.version.desc())
    .limit(1)
)


class Rubric(Shape):
    """What raters are asked. The first question gives the label's score."""

    guidelines: str | None = Field(None, max_length=50_000, description="Shown beside each task.")
    questions: list[Question] = Field(min_length=1, max_length=50)

    @field_validator("questions")
    @classmethod
    def _can_score(cls, questions: list[Question]) -> list[Question]:
        if not isinstance(questions[0], Scoring) or not questions[0].required:
            raise ValueError(
                "the first question gives the score, so it must be required and able to score"
            )
        if len({question.name for question in questions}) < len(questions):
            raise ValueError("two questions have the same name")
        if {"comparison", "steps"} <= {question.type for question in questions}:
            raise ValueError("an output is either two candidates or an episode, so ask about one")
        return questions

    def asks(self, kind: str) -> bool:
        """Whether any question is of this type."""
        return any(question.type == kind for question in self.questions)

    def score(self, answers: dict[str, Any], output: Any) -> float:
        """Check all of a rater's answers, and score the first."""
        names = [question.name for question in self.questions]
        for name in answers.keys() - names:
            raise Invalid(
                f"The rubric has no question {quoted(name)}. It asks: {', '.join(names)}.",
                field=f"answers.{name[:64]}",
            )
        for question in self.questions:
            field = f"answers.{question.name}"
            if question.name in answers:
                try:
                    question.check(answers[question.name], output)
                except ValueError as error:
                    raise Invalid(f"`{field}` must be {error}.", field=field) from None
            elif question.required:
                raise Invalid(f"`{field}` is missing.", field=field)
        first = self.questions[0]
        assert isinstance(first, Scoring)
        return first.score(answers[first.name])


DEFAULT_RUBRIC = Rubric(
    questions=[
        Binary(type="binary", name="good", prompt="Is the output good?"),
        Correction(type="correction", name="correction", prompt="What should it have been?"),
        Text(type="text", name="comment", prompt="Comment"),
    ]
)


class Version(NamedTuple):
    number: int
    scoring: int
    rubric: Rubric


@lru_cache(maxsize=1024)
def _load(entry: bytes, content: bytes) -> Version:
    header = entries.decode_as(entries.Rubric, entry)
    return Version(header.version, header.scoring, Rubric.model_validate(jsontext.load(content)))


def _find(connection: Connection, stream: Stream, index: int) -> Version | None:
    row = connection.execute(_IN_FORCE, {"stream": stream.id, "index": index}).first()
    return _load(*row) if row else None


def rubric_at(connection: Connection, stream: Stream, index: int = _LATEST) -> Version:
    """The version in force at an index of the decision log; by default, the latest."""
    version = _find(connection, stream, index)
    assert version is not None  # a stream is made with one
    return version


def rubric_versions(connection: Connection, stream: Stream) -> list[Version]:
    query = select(rubrics.c.idx).filter_by(stream_id=stream.id).order_by(rubrics.c.version)
    return [rubric_at(connection, stream, index + 1) for index in connection.scalars(query).all()]


def set_rubric(log: OpenLog, rubric: Rubric) -> None:
    last = _find(log.connection, log.stream, _LATEST)
    if last and last.rubric == rubric:
        return
    number = last.number + 1 if last else 1
    scoring = last.scoring if last and last.rubric.questions[0] == rubric.questions[0] else number
    content = jsontext.dump_exact(rubric.model_dump(exclude_none=True))
    salt, digest = seal_content(content)
    index = log.append(entries.Rubric(log.time, number, scoring, digest), salt, content)
    if last and scoring == number:
        begin_period(log, index, "new_question")
    log.connection.execute(
        insert(rubrics).values(stream_id=log.stream.id, version=number, idx=index)
    )
