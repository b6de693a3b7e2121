"""drand's unchained beacons with signatures in G1, of which quicknet is one."""

import json
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from afterdraw.clock import SECOND
from afterdraw.protocol import ProtocolError

DOMAIN = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"
NEEDS_EXTRA = "Checking a beacon needs `pip install py_arkworks_bls12381`."


def can_check() -> bool:
    return find_spec("py_arkworks_bls12381") is not None


def message_of(round_number: int) -> bytes:
    return sha256(round_number.to_bytes(8)).digest()


def seed_of(signature: bytes) -> bytes:
    return sha256(signature).digest()


class Chain(NamedTuple):
    hash: str
    public_key: bytes
    genesis: int
    period: int
    """In seconds, as is the genesis."""

    @property
    def fingerprint(self) -> bytes:
        """Of all that a check relies on."""
        return sha256(self.public_key + self.genesis.to_bytes(8) + self.period.to_bytes(8)).digest()

    def due(self, round_number: int) -> int:
        return (self.genesis + self.period * (round_number - 1)) * SECOND

    def first_round_after(self, time: int) -> int:
        return max((time // SECOND - self.genesis) // self.period + 2, 1)

    def check(self, round_number: int, signature: bytes) -> None:
        from py_arkworks_bls12381 import GT, G1Point, G2Point  # an extra

        try:
            point = G1Point.from_compressed_bytes(signature)
            key = G2Point.from_compressed_bytes(self.public_key)
        except ValueError:
            raise ProtocolError(
                f"round {round_number}'s signature is no point of the group"
            ) from None
        signed = G1Point.hash_to_curve(message_of(round_number), DOMAIN)
        trivial = point == G1Point.identity() or key == G2Point.identity()
        if trivial or GT.pairing(point, G2Point()) != GT.pairing(signed, key):
            raise ProtocolError(f"the beacon did not sign this for round {round_number}")


QUICKNET = Chain(
    "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971",
    bytes.fromhex(
        "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c"
        "8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb"
        "5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a"
    ),
    genesis=1692803367,
    period=3,
)


def load_chain(path: Path | None) -> Chain:
    """From a file like a relay's `/info`. With none, quicknet."""
    if path is None:
        return QUICKNET
    try:
        info = json.loads(path.read_bytes())
        times = int(info["genesis_time"]), max(int(info["period"]), 1)
        return Chain(bytes.fromhex(info["hash"]).hex(), bytes.fromhex(info["public_key"]), *times)
    except (OSError, ValueError, LookupError, TypeError):
        raise ProtocolError(
            f"{path} does not hold a chain's hash, public_key, genesis_time and period"
        ) from None
