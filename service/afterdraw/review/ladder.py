"""The ladder: a stream's labels become decisions of the next, whose raters oversee its raters."""

from typing import Any

from sqlalchemy import Row, select, update

from afterdraw import jsontext
from afterdraw.db.tables import decision_log, streams
from afterdraw.log.intake import Batch, NewDecision
from afterdraw.log.logs import DECISIONS
from afterdraw.log.store import Transaction
from afterdraw.log.stream import Stream
from afterdraw.problems import Invalid, quoted
from afterdraw.review.labels import Verdict
from afterdraw.review.tasks import Subject
from afterdraw.sampling.policy import record_batches


def set_next(transaction: Transaction, stream: Stream, name: str | None) -> None:
    connection = transaction.connection
    if name is not None:
        transaction.store.database.lock_server(connection)
        links = dict(connection.execute(select(streams.c.name, streams.c.next_stream)).all())
        if name not in links:
            raise Invalid(f"There is no stream {quoted(name)}. Make it first.", field="next_stream")
        rung: str | None = name
        while rung is not None:
            if rung == stream.name:
                raise Invalid(
                    f"That would make a cycle: {name} leads back here.", field="next_stream"
                )
            rung = links[rung]
        log = transaction.log(transaction.stream(name), DECISIONS)
        if (log.head["decisions"] or log.head["offers"]) and not log.head["upper_rung"]:
            raise Invalid(f"A learner has posted to {name}. Use a new stream.", field="next_stream")
        heads = DECISIONS.heads
        connection.execute(update(heads).filter_by(stream_id=log.stream.id).values(upper_rung=True))
    connection.execute(update(streams).filter_by(id=stream.id).values(next_stream=name))


def copy_id(stream: Stream, decision: int) -> str:
    return f"{stream.name}/{decision}"


def pass_up(
    transaction: Transaction,
    stream: Stream,
    name: str,
    task: Row[Any],
    subject: Subject,
    verdict: Verdict,
) -> None:
    """In the label's own transaction. No learner can send `ladder`, and no rater is shown it."""
    query = select(decision_log.c.id).filter_by(stream_id=stream.id, idx=task.decision)
    row = transaction.connection.execute(query).one()
    ladder = {
        "stream": stream.name,
        "decision_id": row.id,
        "rater": task.rater,
        "answers": verdict.answers,
        "probability": subject.probability,
    }
    new_id = copy_id(stream, task.decision)
    content = subject.content | {"id": new_id, "proxy": verdict.score, "ladder": ladder}
    decision = NewDecision(
        new_id, jsontext.dump_exact(content), verdict.score, subject.content.get("model"), 1
    )
    record_batches(transaction, transaction.stream(name), [Batch([decision], None)])
