"""How many of the starter's answers and terms get a quote once their PDF is read. Target: 90%.

Run as ``python -m benchmarks.starter_quotes``.
"""

import tempfile
from pathlib import Path

import pandas as pd

import evalatlas
from backend.records.filters import Filters
from backend.records.view import View
from evalatlas.shipped import STARTER
from extraction.schema import YES
from training.reference import corpus_folder, paper_id
from training.whole_labels import starter_ids

_FOLDERS = {
    "labelled from the PDF": ("pdf",),
    "labelled from a Markdown conversion": ("pdf-twins", "pdf-tables"),
}


def attached_claims(store: Path) -> pd.DataFrame:
    """Each labelled yes and stated term of the papers with a text, and whether its label quotes."""
    view = View(store)
    records = view.records(Filters())
    quotes = evalatlas.open_store(store).evidence().query("reader == @STARTER")
    quoted = set(zip(quotes["paper_id"], quotes["field"], quotes["value"], strict=True))
    papers = records.papers.frame("paper_id", "text_hash").dropna()["paper_id"]
    claims = set()
    for name in papers:
        label = next(reading for reading in view.readings(name) if reading.reader == STARTER)
        for answer in label.answers:
            if answer.places:
                claims.add((name, answer.question, YES))
            terms = (term for term in answer.terms if term.places)
            claims |= {(name, t.field, records.naming.name(t.field, t.value)) for t in terms}
    rows = [(*claim, claim in quoted) for claim in sorted(claims)]
    return pd.DataFrame(rows, columns=["paper_id", "field", "value", "attached"])


def main() -> None:
    for name, folders in _FOLDERS.items():
        paths = (path for folder in folders for path in corpus_folder(folder).iterdir())
        sources = tuple(str(path) for path in paths if paper_id(path) in starter_ids())
        with tempfile.TemporaryDirectory() as folder:
            atlas = evalatlas.open_store(folder, missing_ok=True)
            atlas.load_starter()
            print(atlas.extract(sources))
            claims = attached_claims(Path(folder))
        values = claims[claims["field"] == "judge_agreement"]["attached"]
        print(
            f"{claims['paper_id'].nunique()} papers {name}: {claims['attached'].sum()} of"
            f" {len(claims)} attach ({claims['attached'].mean():.1%}), with {values.sum()} of"
            f" {len(values)} reported values"
        )


if __name__ == "__main__":
    main()
