"""Experiments, one file each. A file's `EXPERIMENT` is what `afterdraw experiment` runs."""

NAMES: tuple[str, ...] = (
    "efficiency",
    "tampering",
    "effort",
    "preference",
    "ladder",
    "questions",
    "context",
    "message",
    "oneway",
)
