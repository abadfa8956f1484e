"""Fingerprints name a sentence without quoting it, and find it again in another copy of the paper.

A fingerprint is the smallest few hashes of the sentence's word triples (a bottom-k sketch), so it
survives a formula, a citation or a sentence boundary that two converters read differently.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable

from extraction.documents import Document
from extraction.schema import Place
from extraction.terms.spelling import words

_HASHES = 6
_DIGITS = 4
_SHINGLE = 3


def fingerprint(sentence: str) -> str:
    return "".join(sorted(_shingle_hashes(sentence))[:_HASHES])


def _shingle_hashes(sentence: str) -> set[str]:
    tokens = words(sentence)
    starts = range(max(len(tokens) - _SHINGLE + 1, 1))
    shingles = (" ".join(tokens[start : start + _SHINGLE]) for start in starts)
    return {f"{zlib.crc32(shingle.encode()):08x}"[:_DIGITS] for shingle in shingles}


class SentenceIndex:
    """A document's sentences, by the hashes of their word triples."""

    def __init__(self, document: Document) -> None:
        self._count = len(document.sentences)
        self._sentences: dict[str, list[int]] = defaultdict(list)
        for number in range(self._count):
            for shingle in _shingle_hashes(document.quote(number)):
                self._sentences[shingle].append(number)

    def find(self, place: Place, shows: Callable[[int], bool] | None = None) -> int | None:
        """The sentence that has most of the hashes, and at least half. The nearest wins a tie.

        ``shows`` tests whether a sentence states the value in question. One that does needs only
        a third of the hashes, and goes first.
        """
        text = place.fingerprint
        hashes = [text[start : start + _DIGITS] for start in range(0, len(text), _DIGITS)]
        shared = Counter(n for shingle in hashes for n in self._sentences.get(shingle, ()))
        ranked = sorted(shared, key=lambda n: (-shared[n], abs(n / self._count - place.position)))
        showing = (n for n in ranked if shows and 3 * shared[n] >= len(hashes) and shows(n))
        similar = (n for n in ranked if 2 * shared[n] >= len(hashes))
        return next(showing, next(similar, None))
