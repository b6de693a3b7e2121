"""Experiments, one file each. A file's `EXPERIMENT` is what `afterdraw experiment` runs."""

NAMES = ("efficiency", "tampering", "effort", "preference", "ladder", "questions", "context")
