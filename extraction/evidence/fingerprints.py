"""Fingerprints name a sentence without quoting it, and find it again in another copy of the paper.

A fingerprint is the smallest few hashes of the sentence's word triples (a bottom-k sketch), so it
survives a formula, a citation or a sentence boundary that two converters read differently.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable

from extraction.documents import Document
from extraction.evidence.mentions import shows
from extraction.schema import DETAILS, Evidence, Place, Reading, Term
from extraction.terms.vocabulary import words

_HASHES = 6
_DIGITS = 4
_SHINGLE = 3

_QUOTES = 2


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
        """The number of the sentence that best matches a fingerprint, or None.

        That is the one with most of the hashes, and at least half. The nearest wins a tie.
        ``shows`` tests whether a sentence states the value in question. One that does needs only a
        third of the hashes, and goes first.
        """
        text = place.fingerprint
        hashes = [text[start : start + _DIGITS] for start in range(0, len(text), _DIGITS)]
        shared = Counter(n for shingle in hashes for n in self._sentences.get(shingle, ()))
        ranked = sorted(shared, key=lambda n: (-shared[n], abs(n / self._count - place.position)))
        showing = (n for n in ranked if shows and 3 * shared[n] >= len(hashes) and shows(n))
        similar = (n for n in ranked if 2 * shared[n] >= len(hashes))
        return next(showing, next(similar, None))


def attach_quotes(reading: Reading, document: Document) -> Reading:
    """The reading with quotes from the document, found by their fingerprints.

    The document may be another copy than the one that was read. What it lacks stays unquoted.
    """
    finder = _Finder(document)
    answers = [
        answer.model_copy(
            update={
                "evidence": finder.sentences(answer.places),
                "terms": tuple(
                    t.model_copy(update={"evidence": finder.of(t)}) for t in answer.terms
                ),
            }
        )
        for answer in reading.answers
    ]
    return reading.model_copy(update={"answers": tuple(answers)})


class _Finder:
    def __init__(self, document: Document) -> None:
        self._document, self._index = document, SentenceIndex(document)

    def sentences(self, places: tuple[Place, ...]) -> tuple[Evidence, ...]:
        numbers = dict.fromkeys(n for n in map(self._index.find, places) if n is not None)
        return tuple(map(self._document.evidence, numbers))[:_QUOTES]

    def of(self, term: Term) -> tuple[Evidence, ...]:
        """One quote for a term, or none.

        A number must be in it. A name may be there in the paper's own words.
        """
        document, detail = self._document, DETAILS[term.field]

        def is_shown(number: int) -> bool:
            return shows(detail, term.value, document.quote(number))

        found = [n for place in term.places if (n := self._index.find(place, is_shown)) is not None]
        showing = list(filter(is_shown, found))
        if detail.kind == "agreement":
            return self._value(term, showing[0]) if showing else ()
        return tuple(map(document.evidence, (showing or found)[:1]))

    def _value(self, term: Term, number: int) -> tuple[Evidence, ...]:
        """The quote for a value: its cell if a table's row has it just once, else the line."""
        document, row = self._document, self._document.sentences[number]
        table = document.table_at(row.start, row.end)
        cells = [
            cell
            for cell in (table.values() if table else ())
            if row.start <= cell.start < row.end
            and shows(DETAILS[term.field], term.value, cell.text)
        ]
        return (document.cell_evidence(cells[0]) if len(cells) == 1 else document.evidence(number),)
