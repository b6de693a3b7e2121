"""The offline verifier, against a running server."""

import pytest

from afterdraw.audit.verify import verify
from afterdraw.protocol.notes import Verifier
from tests.support.live import eventually


def _of_one_moment(owner, query):
    """The log and the periods' estimates, or None if a draw or a label came between them."""

    def checkpoints():
        return [owner.get("/checkpoint", log=log).text for log in ("decisions", "oversight")]

    before = checkpoints()
    lines = owner.get("/log", **query).content.splitlines(keepends=True)
    periods = range(1, len(owner.ok("GET", "/periods")["periods"]) + 1)
    estimates = [owner.ok("GET", "/estimate", period=number) for number in periods]
    return (lines, estimates) if checkpoints() == before else None


def verified(stream, *options, **query):
    """The verifier's report, after checking that each period's estimate is the server's."""
    lines, estimates = eventually(lambda: _of_one_moment(stream.owner, query))
    report = verify(lines, Verifier.parse(stream.info["verifier_key"]), *options)
    for period, served in zip(report.periods, estimates, strict=True):
        expected = {key: served[key] for key in period._fields}
        assert period._asdict() == pytest.approx(expected, abs=1e-9)
    return report
