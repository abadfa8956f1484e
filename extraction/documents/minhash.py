"""MinHash sketches, which tell whether two files hold the same paper."""

import heapq
import re
import zlib
from collections.abc import Sequence

SKETCH_SIZE = 64
_OPENING = 15_000
_WORD = re.compile(rb"[a-z]{3,}")


def sketch(text: str) -> list[int]:
    """The smallest hashes of the word triples in the text's opening (a bottom-k sketch)."""
    words = _WORD.findall(text[:_OPENING].lower().encode())
    triples = map(b" ".join, zip(words, words[1:], words[2:], strict=False))
    return heapq.nsmallest(SKETCH_SIZE, set(map(zlib.crc32, triples)))


def overlap(first: Sequence[int], second: Sequence[int]) -> float:
    """An estimate of the share of the shorter text's word triples that the other one has too."""
    if not first or not second:
        return 0.0
    horizon = min(first[-1], second[-1])
    one, other = ({value for value in side if value <= horizon} for side in (first, second))
    return len(one & other) / max(min(len(one), len(other)), 1)
