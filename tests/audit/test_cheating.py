"""A server that cheats, and signs its cheating properly."""

import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given, settings
from hypothesis import strategies as st

from afterdraw.audit import Check, Failed
from afterdraw.audit.kept import Kept
from afterdraw.audit.verify import verify
from afterdraw.protocol import entries as e
from afterdraw.protocol.beacon import seed_of
from afterdraw.protocol.checkpoints import Checkpoint, sign_checkpoint
from afterdraw.protocol.draw import draw_words
from afterdraw.protocol.notes import Signer, to_base64
from tests.support.beacon import CHAIN, signature
from tests.support.replay import tree_root

SIGNER = Signer("afterdraw/0/s", Ed25519PrivateKey.from_private_bytes(bytes(32)))
NOW, HALF, SALT, CONTENT = 1_800_000_000 * 10**6, 2**63 - 1, bytes(16), b"{}"
DIGEST = e.digest(SALT, CONTENT)
ROUND = CHAIN.first_round_after(NOW)


class Server:
    def __init__(self, source=0, decisions=20):
        self.logs, self.lines = {"decisions": [], "oversight": []}, [{"format": "afterdraw-log/1"}]
        self.add(e.Policy(NOW, source, HALF, DIGEST, (HALF,)))
        self.add(e.Rubric(NOW, 1, 1, DIGEST))
        self.decide(decisions)

    def add(self, entry):
        log = "decisions" if isinstance(entry, e.OfDecisions) else "oversight"
        line = {"log": log, "index": len(self.logs[log]), "entry": to_base64(e.encode(entry))}
        content = {"salt": to_base64(SALT), "content": to_base64(CONTENT)}
        self.lines.append(line | (content if hasattr(entry, "digest") else {}))
        self.logs[log].append(e.encode(entry))
        return self

    def decide(self, count, threshold=HALF, proxy=-1):
        for _ in range(count):
            self.add(e.Decision(NOW, threshold, proxy, 0, DIGEST))
        return self

    def head(self, log="decisions"):
        return Checkpoint(len(self.logs[log]), tree_root(self.logs[log]))

    def draw(self, start=0, seed=bytes(32)):
        draw = e.Draw(NOW, start, *self.head(), seed)
        words = list(enumerate(draw_words(draw).tolist(), start))[2:]
        self.selected = [index for index, word in words if word <= HALF]
        self.unselected = [index for index, word in words if word > HALF]
        return self.add(draw)

    def label(self, index, score=1, revision=1, event=0, time=NOW, reason=0):
        return self.add(e.Label(time, index, revision, event, reason, 0, 7, score, DIGEST))

    def commit(self, number=ROUND):
        return self.add(e.Commitment(NOW, 0, *self.head(), number, CHAIN.fingerprint))

    def reveal(self, number=ROUND, signed=None):
        signed = signature(signed or number)
        return self.add(e.Beacon(NOW, number, signed)).draw(seed=seed_of(signed))

    def file(self):
        notes = [
            {"log": n, "checkpoint": sign_checkpoint(SIGNER, n, self.head(n))} for n in self.logs
        ]
        return self.lines + notes


def check(lines, kept=()):
    return verify(
        [json.dumps(line).encode() + b"\n" for line in lines], SIGNER.verifier, kept, CHAIN
    )


def drawn(then):
    server = Server().draw()
    return then(server)


KEPT = [Kept("decisions", Server().head(), None)]
CHEATS = {
    "drops a decision": (Server(decisions=19).draw(), KEPT, 4),
    "changes a decision": (Server(decisions=19).decide(1, proxy=1).draw(), KEPT, 4),
    "shows two histories": (
        Server().draw(seed=b"\1" * 32),
        [Kept("oversight", Server().draw().head("oversight"), 1)],
        4,
    ),
    "goes under the floor": (Server().decide(1, HALF - 1), (), 5),
    "allows under the floor": (Server().add(e.Policy(NOW, 0, HALF, DIGEST, (HALF, 1))), (), 5),
    "skips a range": (Server().draw().decide(5).draw(start=24), (), 6),
    "draws a range twice": (Server().draw().decide(1).draw(seed=b"\1" * 32), (), 6),
    "labels the unselected": (drawn(lambda s: s.label(s.unselected[0])), (), 8),
    "invents a request": (drawn(lambda s: s.label(s.unselected[0], reason=1)), (), 8),
    "calls a drawn label requested": (
        drawn(lambda s: s.add(e.Request(NOW, s.selected[0])).label(s.selected[0], reason=1)),
        (),
        8,
    ),
    "logs a request before its draw": (Server().add(e.Request(NOW, 5)), (), 8),
    "labels twice": (drawn(lambda s: s.label(s.selected[0], 0).label(s.selected[0], 1, 2)), (), 8),
    "undoes late": (
        drawn(lambda s: s.label(s.selected[0], 0).label(s.selected[0], 1, 2, 1, NOW + 61 * 10**6)),
        (),
        8,
    ),
    "labels the erased": (
        drawn(lambda s: s.add(e.Erasure(NOW, 0, 22, 0)).label(s.selected[0])),
        (),
        8,
    ),
    "labels the abandoned": (
        drawn(lambda s: s.add(e.PeriodEnd(NOW, 22)).label(s.selected[0])),
        (),
        8,
    ),
    "swaps a beacon round": (Server(1).commit().reveal(ROUND + 1), (), 7),
    "swaps a signature": (Server(1).commit().reveal(signed=ROUND + 1), (), 7),
    "reveals and does not draw": (
        Server(1).commit().add(e.Beacon(NOW, ROUND, signature(ROUND))),
        (),
        7,
    ),
    "erases beyond the log": (Server().add(e.Erasure(NOW, 0, 2**60, 0)), (), 1),
    "commits to a past round": (Server(1).commit(ROUND - 1), (), 7),
    "falls back to its own seed": (Server(1).commit().draw(), (), 7),
}


@pytest.mark.parametrize("name", CHEATS)
def test_each_cheat_is_caught_by_its_check(name):
    server, kept, number = CHEATS[name]
    with pytest.raises(Failed, match=rf"^Check {number} \(.+\) failed at line \d+") as failure:
        check(server.file(), kept)
    assert failure.value.check == Check(number)


def test_hiding_a_bad_label_gives_no_better_bound():
    def lower(hide):
        server = Server(decisions=200).draw()
        for n, index in enumerate(server.selected):
            if n % 10 or not hide:
                server.label(index, 1 if n % 10 else 0.2)
        return check(server.file(), KEPT).periods[0].lower

    assert 0.5 < lower(hide=True) < lower(hide=False)


def test_a_draw_is_witnessed_only_if_its_commitment_was_seen_before_its_round():
    server = Server(1)
    before, after = server.head("oversight"), server.commit().head("oversight")
    lines, due = server.reveal().file(), CHAIN.due(ROUND)
    for head, seen, unwitnessed in ((after, due - 1, []), (after, due, [2]), (before, NOW, [2])):
        assert check(lines, [Kept("oversight", head, seen)]).unwitnessed == unwitnessed


HONEST = Server(1).commit().reveal()
HONEST = HONEST.label(HONEST.selected[0]).add(e.Erasure(NOW, 2, 3, 1)).decide(2).file()


@settings(max_examples=600)
@given(st.data())
def test_changing_any_one_value_fails_without_a_traceback(data):
    lines = [dict(line) for line in HONEST]
    line = data.draw(st.sampled_from(lines))
    name = data.draw(st.sampled_from(list(line)))
    old, others = (
        line[name],
        st.sampled_from([None, True, 0, 1.0, -1, "", "oversight", [], {}, "\ud800"]),
    )
    if isinstance(old, str):
        place = data.draw(st.integers(0, len(old) - 1))
        others = (
            st.sampled_from("AB/+z09= \n").map(lambda c: old[:place] + c + old[place + 1 :])
            | others
        )
    line[name] = data.draw(others.filter(lambda new: json.dumps(new) != json.dumps(old)))
    with pytest.raises(Failed):
        check(lines)


def test_no_line_can_be_dropped_or_repeated_and_no_cut_file_passes():
    assert check(HONEST).contents == 25
    for n in range(len(HONEST)):
        for lines in (HONEST[:n], HONEST[:n] + HONEST[n + 1 :], HONEST[: n + 1] + HONEST[n:]):
            with pytest.raises(Failed):
                check(lines)
