"""Routes for checking the oversight, and for erasure."""

from typing import Annotated, Any

from fastapi import Query, Response
from fastapi.responses import PlainTextResponse, StreamingResponse
from pydantic import Field
from sqlalchemy import Connection

from afterdraw.access.roles import Role
from afterdraw.log.decisions import find_decision, shut_to_learners
from afterdraw.log.export import export_logs
from afterdraw.log.logs import DECISIONS, OVERSIGHT, LogKind
from afterdraw.log.proofs import subtree_roots
from afterdraw.log.restores import restores_below, what_was_lost
from afterdraw.problems import Conflict
from afterdraw.protocol import merkle
from afterdraw.protocol.checkpoints import LogName
from afterdraw.protocol.notes import to_base64
from afterdraw.review import erasure
from afterdraw.shapes import Shape
from afterdraw.web.api.routing import DecisionId, api_router
from afterdraw.web.auth import LearnerOrAuditor, Overseer, StreamCaller, StreamMember, StreamOwner

router = api_router("Auditors")

WhichLog = Annotated[LogName, Query(description="`oversight` is for owners and auditors.")]
_Size = Annotated[int, Query(ge=1, lt=2**62)]


class Consistency(Shape):
    proof: list[str] = Field(description="RFC 6962 hashes in base64, from the leaves up.")


class Inclusion(Consistency):
    index: int
    entry: str = Field(description="In base64, as is the salt.")
    salt: str | None = Field(description="Null once the decision is erased.")
    checkpoint: str = Field(description="What the proof leads to.")


class Match(Shape):
    metadata: dict[str, Any] = Field(
        min_length=1, description="Top-level members and their values."
    )


class Erased(Shape):
    erased: int


def _open(connection: Connection, caller: StreamCaller, log: LogName) -> tuple[LogKind, Any]:
    """A log and its head, if the caller may know how long it is."""
    if log == "oversight":
        caller.token.require((Role.OWNER, Role.AUDITOR))
        return OVERSIGHT, OVERSIGHT.head(connection, caller.stream)
    head = DECISIONS.head(connection, caller.stream)
    if head.upper_rung and Role.LEARNER in caller.token.roles:
        raise shut_to_learners()
    return DECISIONS, head


@router.get("/checkpoint", response_class=PlainTextResponse)
def get_checkpoint(caller: StreamMember, log: WhichLog = "decisions") -> str:
    """A log's latest checkpoint, as a C2SP signed note."""
    with caller.store.database.read() as connection:
        return str(_open(connection, caller, log)[1].checkpoint)


@router.get("/proof")
def prove_inclusion(caller: LearnerOrAuditor, decision_id: DecisionId) -> Inclusion:
    """A decision's entry, its salt, and the proof that the latest checkpoint covers it."""
    with caller.store.database.read() as connection:
        kind, head = _open(connection, caller, "decisions")
        row = find_decision(connection, caller.stream, decision_id, even_erased=True)
        proof = merkle.prove_inclusion(
            row.idx, head.size, subtree_roots(connection, caller.stream, kind)
        )
    return Inclusion(
        index=row.idx,
        entry=to_base64(row.entry),
        salt=row.salt and to_base64(row.salt),
        proof=list(map(to_base64, proof)),
        checkpoint=head.checkpoint,
    )


@router.get("/consistency")
def prove_consistency(
    caller: StreamMember,
    old_size: _Size,
    size: _Size,
    log: WhichLog = "decisions",
    old_root: Annotated[
        str | None, Query(description="In hex. If it is not this log's, the 409 says why.")
    ] = None,
) -> Consistency:
    """The proof that a log at one size extends itself at a smaller one."""
    with caller.store.database.read() as connection:
        kind, head = _open(connection, caller, log)
        root_of = subtree_roots(connection, caller.stream, kind)
        if old_size > head.size or old_root not in (None, root_of(0, old_size).hex()):
            restored = restores_below(connection, caller.stream, kind, old_size)
            why = what_was_lost(restored[-1]) if restored else ""
            story = f"This log of {head.size:,} entries does not begin with those {old_size:,}."
            raise Conflict(f"{story} {why}".strip(), field="old_size")
        if not old_size <= size <= head.size:
            raise Conflict(
                f"It needs old_size <= size <= {head.size}, the log's size.", field="size"
            )
        proof = merkle.prove_consistency(old_size, size, root_of)
    return Consistency(proof=list(map(to_base64, proof)))


@router.get(
    "/log",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/x-ndjson": {}}}},
)
def export_log(
    caller: Overseer, content: Annotated[bool, Query(description="For owners.")] = False
) -> Response:
    """Both logs for `afterdraw verify`: one entry a line, ending in the signed checkpoints."""
    if content:
        caller.token.require((Role.OWNER,))
    headers = {"Content-Disposition": f'attachment; filename="{caller.stream.name}-log.jsonl"'}
    return StreamingResponse(
        export_logs(caller.store, caller.stream, content), 200, headers, "application/x-ndjson"
    )


@router.delete("/content", status_code=204)
def erase_decision(caller: StreamOwner, decision_id: DecisionId) -> None:
    """Destroy a decision's content, salt, id, answers and copies. Its headers stay."""
    erasure.erase_decision(caller.store, caller.stream, caller.token.id, decision_id)


@router.post("/erasures")
def erase_matching(caller: StreamOwner, match: Match) -> Erased:
    """Erase every decision so far whose metadata has these values."""
    return Erased(
        erased=erasure.erase_matching(caller.store, caller.stream, caller.token.id, match.metadata)
    )
