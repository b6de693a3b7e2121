"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

# The planner's statistics would keep samples of these, which no erasure reaches.
_ERASABLE = {
    "decision_log": ("id", "salt", "content"),
    "oversight_log": ("salt", "content"),
    "offers": ("id", "salt", "content"),
    "flips": ("chance", "seed"),
    "gold": ("content",),
}


def upgrade() -> None:
    op.create_table(
        "alarms",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("evidence", sa.LargeBinary(), nullable=False),
        sa.Column("raised", sa.BigInteger(), nullable=False),
        sa.Column("acknowledged", sa.BigInteger(), nullable=True),
        sa.Column("resume_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("stream_id", "number"),
    )
    op.create_table(
        "commitments",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("start", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("stop", sa.BigInteger(), nullable=False),
        sa.Column("root", sa.LargeBinary(), nullable=False),
        sa.Column("round", sa.BigInteger(), nullable=False),
        sa.Column("due", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "start"),
    )
    op.create_table(
        "consumers",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("cursor", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "name"),
    )
    op.create_table(
        "credentials",
        sa.Column("hash", sa.LargeBinary(), autoincrement=False, nullable=False),
        sa.Column("token_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("expires", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("hash"),
    )
    op.create_table(
        "decision_heads",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("edge", sa.LargeBinary(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("checkpoint", sa.Text(), nullable=False),
        sa.Column("decisions", sa.BigInteger(), nullable=False),
        sa.Column("policy", sa.LargeBinary(), nullable=False),
        sa.Column("reference", sa.BigInteger(), nullable=False),
        sa.Column("offers", sa.Integer(), nullable=False),
        sa.Column("upper_rung", sa.Boolean(), nullable=False),
        sa.Column("traffic", sa.Double(), nullable=False),
        sa.Column("first_decision", sa.BigInteger(), nullable=False),
        sa.Column("last_decision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id"),
    )
    op.create_table(
        "decision_log",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("idx", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("entry", sa.LargeBinary(), nullable=False),
        sa.Column("id_hash", sa.LargeBinary(), nullable=True),
        sa.Column("id", sa.Text(), nullable=True),
        sa.Column("salt", sa.LargeBinary(), nullable=True),
        sa.Column("content", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("stream_id", "idx"),
    )
    op.create_index("decisions_by_id", "decision_log", ["stream_id", "id_hash"], unique=True)
    op.create_table(
        "detectors",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("state", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "kind"),
    )
    op.create_table(
        "draw_lines",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("start", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("mean", sa.Double(), nullable=False),
        sa.Column("slope", sa.Double(), nullable=False),
        sa.Column("intercept", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "start"),
    )
    op.create_table(
        "flips",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("offer", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("chance", sa.Double(), nullable=False),
        sa.Column("seed", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("stream_id", "offer", "position"),
    )
    op.create_table(
        "folds",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("first_rate", sa.Double(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("drawn_size", sa.BigInteger(), nullable=False),
        sa.Column("regression", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id"),
    )
    op.create_table(
        "gold",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("idx", sa.BigInteger(), nullable=False),
        sa.Column("scoring", sa.Integer(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column("source", sa.BigInteger(), nullable=True),
        sa.Column("content", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("stream_id", "number"),
    )
    op.create_table(
        "labels",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("idx", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("decision", sa.BigInteger(), nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("reason", sa.SmallInteger(), nullable=False),
        sa.Column("event", sa.SmallInteger(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("rubric_version", sa.Integer(), nullable=False),
        sa.Column("events_before", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "idx"),
    )
    op.create_index("labels_by_decision", "labels", ["stream_id", "decision", "idx"])
    op.create_index(
        "labels_low",
        "labels",
        ["stream_id", "idx"],
        sqlite_where=sa.text("score < 0.5"),
        postgresql_where=sa.text("score < 0.5"),
    )
    op.create_table(
        "models",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "name"),
    )
    op.create_table(
        "offers",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id_hash", sa.LargeBinary(), autoincrement=False, nullable=False),
        sa.Column("idx", sa.BigInteger(), nullable=False),
        sa.Column("reference", sa.BigInteger(), nullable=False),
        sa.Column("is_string", sa.Boolean(), nullable=False),
        sa.Column("due", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("salt", sa.LargeBinary(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "id_hash"),
    )
    op.create_table(
        "outcomes",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("decision", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("loss", sa.Double(), nullable=True),
        sa.Column("revised", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("stream_id", "decision"),
    )
    op.create_table(
        "oversight_heads",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("edge", sa.LargeBinary(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("checkpoint", sa.Text(), nullable=False),
        sa.Column("drawn_size", sa.BigInteger(), nullable=False),
        sa.Column("drawn", sa.BigInteger(), nullable=False),
        sa.Column("selected", sa.BigInteger(), nullable=False),
        sa.Column("labelled", sa.BigInteger(), nullable=False),
        sa.Column("abandoned", sa.BigInteger(), nullable=False),
        sa.Column("events", sa.BigInteger(), nullable=False),
        sa.Column("erased_end", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id"),
    )
    op.create_table(
        "oversight_log",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("idx", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("entry", sa.LargeBinary(), nullable=False),
        sa.Column("salt", sa.LargeBinary(), nullable=True),
        sa.Column("content", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("stream_id", "idx"),
    )
    op.create_table(
        "periods",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("start", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "start"),
    )
    op.create_table(
        "policies",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("idx", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("rate", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "idx"),
    )
    op.create_table(
        "requests",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("decision", sa.BigInteger(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("idx", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("stream_id", "number"),
    )
    op.create_index("requests_by_decision", "requests", ["stream_id", "decision"], unique=True)
    op.create_index(
        "requests_unqueued",
        "requests",
        ["stream_id", "decision"],
        sqlite_where=sa.text("requests.idx IS NULL"),
        postgresql_where=sa.text("requests.idx IS NULL"),
    )
    op.create_table(
        "restores",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("log", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("idx", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("backed_up", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "log", "idx"),
    )
    op.create_table(
        "rubrics",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("idx", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "version"),
    )
    op.create_table(
        "server",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("public_key", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "skips",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("task", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("number", sa.SmallInteger(), autoincrement=False, nullable=False),
        sa.Column("rater", sa.Integer(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "task", "number"),
    )
    op.create_table(
        "streams",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key_name", sa.Text(), nullable=False),
        sa.Column("id_secret", sa.LargeBinary(), nullable=False),
        sa.Column("lease_seconds", sa.Integer(), nullable=False),
        sa.Column("second_share", sa.Double(), nullable=False),
        sa.Column("gold_share", sa.Double(), nullable=False),
        sa.Column("requests_per_day", sa.Integer(), nullable=False),
        sa.Column("next_stream", sa.Text(), nullable=True),
        sa.Column("source", sa.SmallInteger(), nullable=False),
        sa.Column("keep_days", sa.Double(), nullable=True),
        sa.Column("keep_unselected_days", sa.Double(), nullable=True),
        sa.Column("expired", sa.BigInteger(), nullable=False),
        sa.Column("expired_unselected", sa.BigInteger(), nullable=False),
        sa.Column("alarms", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("streams_by_name", "streams", ["name"], unique=True)
    op.create_table(
        "subtrees",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("log", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("height", sa.SmallInteger(), autoincrement=False, nullable=False),
        sa.Column("position", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "log", "height", "position"),
    )
    op.create_table(
        "sums",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("node", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("slice", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "node", "slice"),
    )
    op.create_table(
        "tasks",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("decision", sa.BigInteger(), nullable=False),
        sa.Column("reason", sa.SmallInteger(), nullable=False),
        sa.Column("created", sa.BigInteger(), nullable=False),
        sa.Column("expires", sa.BigInteger(), nullable=False),
        sa.Column("barred", sa.Integer(), nullable=True),
        sa.Column("rater", sa.Integer(), nullable=True),
        sa.Column("leased", sa.BigInteger(), nullable=True),
        sa.Column("answered", sa.BigInteger(), nullable=True),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("closed", sa.BigInteger(), nullable=True),
        sa.Column("retracted", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("stream_id", "id"),
    )
    op.create_index(
        "tasks_answered",
        "tasks",
        ["stream_id", "rater", "answered"],
        sqlite_where=sa.text("answered IS NOT NULL"),
        postgresql_where=sa.text("answered IS NOT NULL"),
    )
    op.create_index("tasks_by_decision", "tasks", ["stream_id", "decision"])
    op.create_index(
        "tasks_extra",
        "tasks",
        ["stream_id", "reason", "closed"],
        sqlite_where=sa.text("reason + 0 >= 2"),
        postgresql_where=sa.text("reason + 0 >= 2"),
    )
    op.create_index(
        "tasks_held",
        "tasks",
        ["stream_id", "rater"],
        sqlite_where=sa.text("closed IS NULL AND rater IS NOT NULL"),
        postgresql_where=sa.text("closed IS NULL AND rater IS NOT NULL"),
    )
    op.create_index(
        "tasks_waiting",
        "tasks",
        ["stream_id", "reason", "decision"],
        sqlite_where=sa.text("closed IS NULL"),
        postgresql_where=sa.text("closed IS NULL"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("roles", sa.Text(), nullable=False),
        sa.Column("streams", sa.Text(), nullable=False),
        sa.Column("invited", sa.Boolean(), nullable=False),
        sa.Column("created", sa.BigInteger(), nullable=False),
        sa.Column("revoked", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "volumes",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("rater", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("answers", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("stream_id", "rater"),
    )
    op.create_table(
        "webhooks",
        sa.Column("stream_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("events", sa.Text(), nullable=False),
        sa.Column("nonce", sa.LargeBinary(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("last_alarm", sa.Integer(), nullable=False),
        sa.Column("batch", sa.Integer(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.Column("due", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("stream_id", "number"),
    )
    if op.get_bind().dialect.name == "postgresql":
        for table, columns in _ERASABLE.items():
            changes = ", ".join(f"ALTER {column} SET STATISTICS 0" for column in columns)
            op.execute(f"ALTER TABLE {table} {changes}")
