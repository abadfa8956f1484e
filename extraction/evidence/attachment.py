"""Giving quotes to a reading that has only the places of its sentences."""

from extraction.documents import Document
from extraction.evidence.fingerprints import SentenceIndex
from extraction.evidence.support import shows
from extraction.schema import DETAILS, Evidence, Place, Reading, Term

_QUOTES = 2


def attach_quotes(reading: Reading, document: Document) -> Reading:
    """The document may be another copy than the one that was read. What it lacks stays unquoted."""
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
        """One quote. A number must be in it; a name may be there in the paper's own words."""
        document, detail = self._document, DETAILS[term.field]

        def is_shown(number: int) -> bool:
            return shows(detail, term.value, document.quote(number))

        found = [n for place in term.places if (n := self._index.find(place, is_shown)) is not None]
        showing = list(filter(is_shown, found))
        if detail.kind == "agreement":
            return self._value(term, showing[0]) if showing else ()
        return tuple(map(document.evidence, (showing or found)[:1]))

    def _value(self, term: Term, number: int) -> tuple[Evidence, ...]:
        """Its cell, where a table's row has the number just once, and else the whole line."""
        document, row = self._document, self._document.sentences[number]
        table = document.table_at(row.start, row.end)
        cells = [
            cell
            for cell in (table.values() if table else ())
            if row.start <= cell.start < row.end
            and shows(DETAILS[term.field], term.value, cell.text)
        ]
        return (document.cell_evidence(cells[0]) if len(cells) == 1 else document.evidence(number),)
