"""The model labels of whole papers. ``labels/README.md`` describes the files."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from extraction.documents import Document
from extraction.evidence.fingerprints import SentenceIndex
from extraction.schema import PRACTICES, Place
from training.reference import SHARED, corpus_folder, paper_id

Part = Literal["training", "set_aside", "reserved", "repeated"]
Label = dict[str, Any]
FOLDER = Path(__file__).parent / "labels" / "whole"
STARTER_FORMATS = ("markdown", "pdf")


def whole_labels(part: Part) -> dict[str, Label]:
    rows = map(json.loads, (FOLDER / f"{part}.jsonl").read_text(encoding="utf-8").splitlines())
    return {row["paper_id"]: row for row in rows}


@cache
def reserved_ids() -> frozenset[str]:
    return frozenset((SHARED / "labels" / "reserved.txt").read_text(encoding="utf-8").split())


@cache
def starter_ids() -> frozenset[str]:
    paths = (path for name in STARTER_FORMATS for path in corpus_folder(name).iterdir())
    return frozenset(map(paper_id, paths))


@cache
def set_aside_ids() -> frozenset[str]:
    """A fifth of the starter's papers, whether they are labelled or not."""
    fifth = {name for name in starter_ids() if zlib.crc32(f"set aside {name}".encode()) % 5 == 0}
    return frozenset(fifth - reserved_ids())


def no_generation(name: str) -> Label:
    """Stands for the label of a paper that was not worth reading whole."""
    return {"paper_id": name, **dict.fromkeys(("is_nlg", *PRACTICES), False)}


def places(label: Label, field: str) -> list[list[Place]]:
    """For each item of the field, or for its one answer, the sentences that show it."""
    return [
        [
            Place(fingerprint=label["fingerprints"][str(n)], position=n / label["sentences"])
            for n in numbers
        ]
        for numbers in label["at"].get(field, [])
    ]


@dataclass(frozen=True)
class LocatedLabel:
    """A label, with its places as sentence numbers of one copy of the paper."""

    label: Label
    numbers: dict[str, list[list[int]]]

    @classmethod
    def of(cls, label: Label, document: Document) -> "LocatedLabel":
        index = SentenceIndex(document)
        numbers = {
            field: [
                [n for n in map(index.find, own) if n is not None] for own in places(label, field)
            ]
            for field in label["at"]
        }
        return cls(label, numbers)

    def lines(self, *fields: str) -> set[int]:
        return {n for field in fields for own in self.numbers.get(field, []) for n in own}

    def items(self, field: str) -> Iterator[tuple[Any, list[int]]]:
        return zip(self.label.get(field, []), self.numbers.get(field, []), strict=True)
