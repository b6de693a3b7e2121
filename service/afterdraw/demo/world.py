"""The images that the learner is shown, and the truth that only the raters know."""

import struct
import zlib
from array import array
from base64 import b64encode
from bisect import bisect_left
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits

_INK = 16  # the darkest pixel


class World:
    """scikit-learn's digits: 8 by 8 pixels each, from the UCI optical digits data."""

    def __init__(self, seed: int) -> None:
        pixels, digits = load_digits(return_X_y=True)
        self._pixels = pixels.astype(int)
        self._random = np.random.default_rng(seed)
        self._truth = {
            tuple(row): int(digit)
            for images in (self._pixels, _INK - self._pixels)
            for row, digit in zip(images.tolist(), digits, strict=True)
        }
        self.inverted = False
        """Whether the images have turned white on black, which the learner is not told."""

    def sample(self, count: int) -> list[dict[str, Any]]:
        images = self._random.choice(self._pixels, count)
        return [
            {"image": _png(image), "pixels": image.tolist()}
            for image in (_INK - images if self.inverted else images)
        ]

    def digit_in(self, shown: Any) -> int:
        """-1 for what a visitor has posted."""
        if not isinstance(shown, dict):
            return -1
        return self._truth.get(tuple(shown.get("pixels", ())), -1)


class Truth:
    """Whether each decision was right. Outside a demo nobody knows this."""

    def __init__(self) -> None:
        self._indices, self._right = array("q"), bytearray()

    def note(self, index: int, right: bool) -> None:
        self._right.append(right)
        self._indices.append(index)

    def mean(self, start: int, end: int) -> float | None:
        """Over a range of the decision log."""
        first, last = (bisect_left(self._indices, index) for index in (start, end))
        return self._right.count(1, first, last) / (last - first) if last > first else None


def _png(pixels: NDArray[np.int64]) -> str:
    grey = (255 - pixels.reshape(8, 8) * 255 // _INK).astype(np.uint8)
    return png_address([row.tobytes() for row in grey])


def png_address(grey: list[bytes]) -> str:
    """Rows of grey levels as a data URL."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", len(grey[0]), len(grey), 8, 0, 0, 0, 0))
    rows = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in grey)))
    png = b"\x89PNG\r\n\x1a\n" + header + rows + chunk(b"IEND", b"")
    return "data:image/png;base64," + b64encode(png).decode()
