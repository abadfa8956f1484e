"""The one definition of a selection of papers, for pages, commands and the Python API."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from backend.store.catalogue import Collection
from backend.store.records import BEST
from backend.store.values import UNKNOWN, parse_year
from extraction.errors import UsageError
from extraction.schema import DETAILS
from extraction.terms import identity

_SEARCHED = (
    "paper_id",
    "title",
    *(n for n, d in DETAILS.items() if d.is_list and d.kind != "agreement"),
)


@dataclass(frozen=True)
class Filters:
    """A paper must pass every filter, and any one of a filter's values."""

    collection: tuple[str, ...] = ()
    venue: tuple[str, ...] = ()
    year: tuple[int | None, ...] = ()
    task: tuple[str, ...] = ()
    reader: str | None = None
    search: str = ""
    generation_only: bool = False

    @classmethod
    def of(
        cls,
        *,
        collection: Any = None,
        venue: Any = None,
        year: Any = None,
        task: Any = None,
        reader: str | None = None,
        search: str | None = None,
        generation_only: bool = False,
    ) -> Self:
        """Each of the first four takes one value or several. A year may be "2020-2023"."""
        return cls(
            _several(collection),
            _several(venue),
            tuple(y for text in _several(year) for y in _years(text)),
            _several(task),
            reader or None,
            (search or "").strip(),
            generation_only,
        )

    def reader_for(self, collections: Mapping[str, Collection]) -> str:
        """Raises UsageError for a collection that does not exist."""
        if missing := [name for name in self.collection if name not in collections]:
            known = ", ".join(collections) or "none"
            raise UsageError(f"there is no collection {missing[0]!r}; the store has: {known}")
        own = {collections[name].reader for name in self.collection}
        return self.reader or (own.pop() if len(own) == 1 else None) or BEST

    def admits(self, venue: str | None, year: int | None) -> bool:
        name = (venue or UNKNOWN).casefold()
        return (not self.year or year in self.year) and (
            not self.venue or any(name == wanted.casefold() for wanted in self.venue)
        )

    def apply(self, frame: pd.DataFrame, collections: Mapping[str, Collection]) -> pd.DataFrame:
        """Fictional collections are left out unless they are asked for by name."""
        groups = set(self.collection) or {c.name for c in collections.values() if not c.fictional}
        frame = _having(frame, "collections", groups)
        if self.venue or self.year:
            venues, years = (
                frame[name].to_numpy(object, na_value=None) for name in ("venue", "year")
            )
            frame = frame.loc[list(map(self.admits, venues, years))]
        if self.task:
            frame = _having(frame, "tasks", _matching(frame, "tasks", self.task))
        if self.generation_only:
            frame = frame[frame["is_nlg"].fillna(False)]
        for word in self.search.casefold().split():
            frame = frame.loc[[word in text for text in _searchable(frame)]]
        return frame


def _several(value: Any) -> tuple[str, ...]:
    if value is None:
        return ()
    many = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(str(item).strip() for item in (value if many else [value]))


def _years(text: str) -> list[int | None]:
    if text.lower() == UNKNOWN:
        return [None]
    first, _, last = text.replace("–", "-").partition("-")
    years = range(parse_year(first.strip()), parse_year((last or first).strip()) + 1)
    if not years:
        raise UsageError(f"the years {text!r} run backwards")
    return list(years)


def _matching(frame: pd.DataFrame, field: str, wanted: tuple[str, ...]) -> set[str]:
    """The terms in use that are named exactly, or else by a synonym."""
    kind = DETAILS[field].kind
    used = {term for terms in frame[field] for term in terms}
    loose = {identity(kind, term) for term in wanted if term not in used}
    return {term for term in used if term in wanted or identity(kind, term) in loose}


def _having(frame: pd.DataFrame, column: str, values: set[str]) -> pd.DataFrame:
    return frame.loc[[not values.isdisjoint(items) for items in frame[column]]]


def _searchable(frame: pd.DataFrame) -> list[str]:
    columns = [frame[name].fillna("") for name in _SEARCHED[:2]]
    columns += [frame[name].map("\n".join) for name in _SEARCHED[2:]]
    return ["\n".join(parts).casefold() for parts in zip(*columns, strict=True)]
