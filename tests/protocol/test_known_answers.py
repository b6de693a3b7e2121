"""The known answers in docs/protocol.md, from the code and from the page's own words."""

import re
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from afterdraw.protocol import ProtocolError, draw, entries
from afterdraw.protocol.checkpoints import Checkpoint, sign_checkpoint
from afterdraw.protocol.notes import Signer
from tests.support.replay import tree_root

PAGE = (Path(__file__).parents[2] / "docs/protocol.md").read_text()
BLOCKS = dict(re.findall(r"```text (\w+)\n(.*?)```", PAGE, re.S))
CONTENT = {line[:16].strip(): line[16:].encode() for line in BLOCKS["contents"].splitlines()}
BYTES = {
    block[:16].strip(): bytes.fromhex(block[16:])
    for block in re.split(r"\n(?=\S)", BLOCKS["bytes"])
}
DIGEST = {name: sha256(bytes(range(16)) + content).digest() for name, content in CONTENT.items()}
TIME, HALF = 1_800_000_000_000_000, 2**63 - 1
ENTRIES = {
    "policy": entries.Policy(TIME, 0, HALF, DIGEST["policy"], (HALF,)),
    "rubric": entries.Rubric(TIME, 1, 1, DIGEST["rubric"]),
    "decision a": entries.Decision(TIME, HALF, -1, 0, DIGEST["decision a"]),
    "decision b": entries.Decision(TIME, HALF, 0.25, 1, DIGEST["decision b"]),
    "draw": entries.Draw(TIME, 0, 4, BYTES["decision root"], b"\5" * 32),
    "label": entries.Label(TIME, 3, 1, 0, 0, 0, 7, 0.0, DIGEST["label"]),
}


@pytest.mark.parametrize("name", ENTRIES)
def test_entries(name):
    data = BYTES[name]
    assert entries.encode(ENTRIES[name]) == data
    assert entries.decode(data) == ENTRIES[name]
    for wrong in (data[:-1], data[:-8], data + b"\0", b"\2" + data[1:], b"\1\xff" + data[2:]):
        with pytest.raises(ProtocolError):
            entries.decode(wrong)


def test_roots_and_checkpoint():
    logged = [BYTES[name] for name in ENTRIES]
    assert tree_root(logged[:4]) == BYTES["decision root"]
    assert tree_root(logged[4:]) == BYTES["oversight root"]
    key = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
    signer = Signer("afterdraw/0123456789abcdef/sums", key)
    note = sign_checkpoint(signer, "decisions", Checkpoint(4, BYTES["decision root"]))
    assert BLOCKS["signed"] == f"{signer.verifier}\n\n{note}"


def chacha20_block(key):
    """RFC 8439, section 2.3, with nonce and counter zero."""
    start = np.frombuffer(b"expand 32-byte k" + key + bytes(16), "<u4").tolist()
    x = list(start)
    columns = [(i, 4 + i, 8 + i, 12 + i) for i in range(4)]
    diagonals = [(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4) for i in range(4)]
    for a, b, c, d in (columns + diagonals) * 10:
        for p, q, r, bits in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
            x[p] = (x[p] + x[q]) % 2**32
            x[r] = ((x[r] ^ x[p]) << bits | (x[r] ^ x[p]) >> 32 - bits) % 2**32
    return np.array([(u + v) % 2**32 for u, v in zip(x, start, strict=True)], "<u4").tobytes()


def test_the_draw():
    entry = ENTRIES["draw"]
    key = sha256(b"afterdraw draw v1\n" + BYTES["draw"][10:]).digest()
    assert draw.draw_key(entry) == key == BYTES["draw key"]
    assert draw.draw_words(entry).tobytes() == chacha20_block(key)[:32] == BYTES["words"]
    indices = np.array([2, 3])
    headers = entries.decode_decisions(b"".join(BYTES[name] for name in list(ENTRIES)[2:4]))
    assert headers.tolist() == [(TIME, HALF, -1, 0), (TIME, HALF, 0.25, 1)]
    assert indices[draw.select(entry, indices, headers["threshold"])].tolist() == [3]


def test_a_word_equal_to_the_threshold_selects():
    word = int.from_bytes(BYTES["words"][:8])
    thresholds = np.array([word - 1, word], np.uint64)
    assert draw.select(ENTRIES["draw"], np.array([0, 0]), thresholds).tolist() == [False, True]


@pytest.mark.parametrize(("rate", "threshold"), [(1, 2**64 - 1), (0.5, HALF), (1e-300, 0)])
def test_thresholds_are_exact_and_never_mean_zero(rate, threshold):
    assert draw.threshold_for(rate) == threshold
    assert draw.probability_of(threshold) >= rate
