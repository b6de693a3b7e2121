"""The server's own log: JSON lines, or plain ones on a terminal. It never holds what users sent."""

import json
import logging
import sys
import traceback

from afterdraw.clock import SECOND, to_text

logger = logging.getLogger("afterdraw")


def note(level: int, event: str, **fields: str | float | None) -> None:
    logger.log(level, event, extra={"fields": fields})


def report(error: BaseException) -> None:
    """A bug's type and stack. An exception's message may quote content, so it is left out."""
    stack = "".join(traceback.format_tb(error.__traceback__))
    note(logging.ERROR, f"Unexpected {type(error).__qualname__}", stack=stack)


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        head = {
            "time": to_text(round(record.created * SECOND)),
            "level": record.levelname.lower(),
            "event": record.getMessage().partition("\n")[0],
        }
        fields = getattr(record, "fields", {})
        if not sys.stderr.isatty():
            return json.dumps(head | fields)
        return " ".join([*head.values(), *(f"{name}={value}" for name, value in fields.items())])


def log_to_stderr(level: str) -> None:
    """Libraries stay at warnings, since below that they name addresses and queries."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logger.setLevel(level.upper())
