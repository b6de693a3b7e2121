"""A task's row, and what it shows: the same for a drawn decision, a second rating and gold."""

import os
import re
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, insert, select, update

from afterdraw import jsontext
from afterdraw.db.tables import decision_log, gold, tasks
from afterdraw.log.stream import Stream
from afterdraw.problems import Conflict, NotFound
from afterdraw.protocol import entries
from afterdraw.protocol.draw import probability_of
from afterdraw.protocol.entries import Reason
from afterdraw.review.questions import Comparison, is_pair
from afterdraw.review.rubrics import Version, rubric_at

Answers = dict[str, Any] | None
"""By question name. None is "cannot judge"."""

_THE_TASK = (tasks.c.stream_id == bindparam("stream"), tasks.c.id == bindparam("task"))
_FIND = select(tasks).where(*_THE_TASK)
_LOCK = _FIND.with_for_update()
_UPDATE = update(tasks).where(*_THE_TASK)
_DECISION = select(decision_log.c.content, decision_log.c.entry).where(
    decision_log.c.stream_id == bindparam("stream"), decision_log.c.idx == bindparam("index")
)
_OLDEST_WAITING = (
    select(tasks.c.decision)
    .where(tasks.c.stream_id == bindparam("stream"), tasks.c.closed.is_(None))
    .where(tasks.c.decision >= bindparam("start"), tasks.c.reason == Reason.DRAWN.value)
    .order_by(tasks.c.decision)
    .limit(1)
)
_OTHER_WAY = {"first": "second", "second": "first"}


class Subject(NamedTuple):
    """What a task is about."""

    content: dict[str, Any]
    version: Version
    swapped: bool
    """Whether the rater gets the two candidates of a comparison the other way round."""
    probability: float = 1.0

    @property
    def shown_output(self) -> Any:
        return self.content["output"][::-1] if self.swapped else self.content["output"]

    def as_posted(self, answers: Answers) -> Answers:
        """A rater's answers without the empty ones, and in the order that the learner posted."""
        if answers is None:
            return None
        given = {name: answer for name, answer in answers.items() if answer is not None}
        for question in self.version.rubric.questions if self.swapped else ():
            if isinstance(question, Comparison) and isinstance(given.get(question.name), str):
                given[question.name] = _OTHER_WAY.get(given[question.name], given[question.name])
        return given


def overall_probability(entry: entries.Decision, content: dict[str, Any]) -> float:
    """The chance that the learner's decision came this far up, and is selected here."""
    below: float = content["ladder"]["probability"] if "ladder" in content else 1
    return below * probability_of(entry.threshold)


def subject_of(connection: Connection, stream: Stream, task: Row[Any]) -> Subject:
    if task.reason == Reason.GOLD:
        query = select(gold.c.content, gold.c.idx).filter_by(
            stream_id=stream.id, number=task.decision
        )
        (data, index), entry = connection.execute(query).one(), None
    else:
        index = task.decision
        data, entry = connection.execute(_DECISION, {"stream": stream.id, "index": index}).one()
    if data is None:
        raise Conflict("This task has been erased.", outcome="erased")
    content, version = jsontext.load(data), rubric_at(connection, stream, index)
    compares = version.rubric.asks("comparison")
    coin = stream.hash_ids([task.id])[0][0] % 2 == 1  # keyed, so the task's id does not tell
    chance = 1.0
    if entry:
        chance = overall_probability(entries.decode_as(entries.Decision, entry), content)
    return Subject(content, version, compares and is_pair(content["output"]) and coin, chance)


def find_task(connection: Connection, stream: Stream, task_id: str, *, lock: bool) -> Row[Any]:
    if re.fullmatch(r"[0-9a-f]{1,64}", task_id):
        wanted = {"stream": stream.id, "task": task_id}
        if task := connection.execute(_LOCK if lock else _FIND, wanted).first():
            return task
    raise NotFound("This stream has no such task. Ask for the next one.", field="id")


def drawn_task(connection: Connection, stream: Stream, decision: int) -> Row[Any] | None:
    query = select(tasks).filter_by(
        stream_id=stream.id, decision=decision, reason=Reason.DRAWN.value
    )
    return connection.execute(query).first()


def first_waiting(connection: Connection, stream: Stream, start: int) -> int | None:
    """The first selected decision from `start` on that waits for a rater."""
    index: int | None = connection.scalar(_OLDEST_WAITING, {"stream": stream.id, "start": start})
    return index


def add_task(connection: Connection, stream: Stream, reason: Reason, **values: Any) -> None:
    row = {"stream_id": stream.id, "id": os.urandom(12).hex(), "reason": reason.value, "expires": 0}
    connection.execute(insert(tasks), row | values)


def change_task(connection: Connection, task: Row[Any], **values: Any) -> None:
    connection.execute(_UPDATE, {"stream": task.stream_id, "task": task.id, **values})


def require_holder(task: Row[Any], rater: int) -> None:
    """The refusal is the same whatever another rater said: raters do not learn that."""
    if task.rater == rater:
        return
    if task.closed is not None and task.rater is None:
        outcome, story = "given_up", "The owner has closed this task"
    elif task.closed is not None:
        outcome, story = "answered_by_another", "Another rater has answered this task"
    elif task.rater is not None:
        outcome, story = "with_another", "Your lease ran out and another rater has this task"
    else:
        outcome, story = "in_the_queue", "This task has gone back to the queue"
    raise Conflict(f"{story}, so your answer to it cannot be used.", outcome=outcome)
