"""What the owner lets a stream's learner sample from. Each change is a log entry."""

from functools import lru_cache

from sqlalchemy import Connection, bindparam, select

from afterdraw import jsontext
from afterdraw.db.tables import decision_log
from afterdraw.log.logs import OpenLog, seal_content
from afterdraw.log.stream import Stream
from afterdraw.protocol import entries
from afterdraw.protocol.choices import Reference

MAX_WEIGHT = 2**53
MAX_OPTIONS = 10_000

_CONTENT = select(decision_log.c.content).where(
    decision_log.c.stream_id == bindparam("stream"), decision_log.c.idx == bindparam("index")
)


@lru_cache(maxsize=64)
def _load(content: bytes) -> Reference:
    return Reference(**jsontext.load(content))


def reference_at(connection: Connection, stream: Stream, index: int) -> Reference:
    """`index` is its entry's, or 0 for none."""
    if not index:
        return Reference()
    return _load(connection.execute(_CONTENT, {"stream": stream.id, "index": index}).scalar_one())


def set_reference(log: OpenLog, changes: dict[str, object]) -> None:
    last = reference_at(log.connection, log.stream, log.head["reference"])._asdict()
    if last | changes != last:
        salt, digest = seal_content(content := jsontext.dump_exact(last | changes))
        log.head["reference"] = log.append(entries.Reference(log.time, digest), salt, content)
