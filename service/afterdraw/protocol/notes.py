"""C2SP signed notes with Ed25519, parsed strictly."""

import re
from base64 import b64decode, b64encode
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from afterdraw.protocol import ProtocolError

_ED25519 = b"\x01"
_VERIFIER_KEY = re.compile(r"([^\s+]+)\+([0-9a-f]{8})\+(\S+)")
_SIGNATURE_LINE = re.compile(r"— ([^\s+]+) (\S+)")
_FORBIDDEN = re.compile(r"[\x00-\x09\x0b-\x1f\ud800-\udfff]")


def to_base64(data: bytes) -> str:
    return b64encode(data).decode()


def from_base64(text: str) -> bytes:
    """Only the one canonical spelling, so that no two texts mean the same bytes."""
    try:
        data = b64decode(text, validate=True)
    except ValueError:
        raise ProtocolError("not base64") from None
    if to_base64(data) != text:
        raise ProtocolError("not canonical base64")
    return data


@dataclass(frozen=True)
class Verifier:
    """A named public key. `str()` gives the verifier key that auditors hold."""

    name: str
    public_key: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        if match := _VERIFIER_KEY.fullmatch(text):
            verifier = cls(match[1], from_base64(match[3])[1:])
            if len(verifier.public_key) == 32 and str(verifier) == text:
                return verifier
        raise ProtocolError("not a verifier key of the form name+id+base64")

    @cached_property
    def key_id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + _ED25519 + self.public_key).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.key_id.hex()}+{to_base64(_ED25519 + self.public_key)}"

    def open(self, note: str) -> str:
        """The text of a note that this key signed. Other keys' signatures are passed over."""
        text, blank, lines = note.rpartition("\n\n")
        if not blank or not lines.endswith("\n") or _FORBIDDEN.search(note):
            raise ProtocolError("not a signed note")
        text += "\n"
        signatures = []
        for line in lines[:-1].split("\n"):
            if not (match := _SIGNATURE_LINE.fullmatch(line)):
                raise ProtocolError("malformed signature line")
            signature = from_base64(match[2])
            if match[1] == self.name and signature[:4] == self.key_id:
                signatures.append(signature[4:])
        if not signatures:
            raise ProtocolError("the note is not signed by this key, which may be another stream's")
        try:
            for signature in signatures:
                Ed25519PublicKey.from_public_bytes(self.public_key).verify(signature, text.encode())
        except InvalidSignature:
            raise ProtocolError("the signature does not match the note") from None
        return text


class Signer:
    """A private key under one name."""

    def __init__(self, name: str, key: Ed25519PrivateKey) -> None:
        self._key = key
        self.verifier = Verifier(name, key.public_key().public_bytes_raw())

    def sign(self, text: str) -> str:
        signature = self.verifier.key_id + self._key.sign(text.encode())
        return f"{text}\n— {self.verifier.name} {to_base64(signature)}\n"
