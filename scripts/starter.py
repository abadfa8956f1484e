"""Rebuilds data/starter from the reference corpus. Run as ``python -m scripts.starter``."""

import csv
import json
import re
import tempfile
from pathlib import Path

import evalatlas
from backend.batch.job import Job
from backend.exports.formats import FORMATS
from evalatlas.cli.extract import run_and_report
from evalatlas.shipped import STARTER_FOLDER
from extraction.schema import METADATA_FIELDS, QUESTION_OF
from training.reference import SHARED, corpus_folder

# A guideline is a sentence of the paper, and the starter holds none.
_FIELDS = [
    "paper_id",
    *METADATA_FIELDS,
    "authors",
    *(name for name in QUESTION_OF if name != "human_guideline"),
]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        store, titles = Path(folder, "store"), Path(folder, "titles.csv")
        _write_titles(titles)
        sources = tuple(str(corpus_folder(name)) for name in ("markdown", "pdf"))
        if run_and_report(Job(sources, (corpus_folder("anthology"), titles)), store).failures:
            raise SystemExit(1)
        table = evalatlas.open_store(store).papers()[_FIELDS]
    rows = map(json.loads, FORMATS["jsonl"].write(table).splitlines())
    filled = (
        {name: value for name, value in row.items() if value not in (None, [])} for row in rows
    )
    lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in filled)
    (STARTER_FOLDER / "papers.jsonl").write_text("".join(lines), encoding="utf-8")


def _write_titles(path: Path) -> None:
    """The corpus's own list has the titles of volumes that its Anthology XML lacks."""
    with (SHARED / "corpus" / "manifest.csv").open(encoding="utf-8", newline="") as file:
        rows = [
            row for row in csv.DictReader(file) if row["file"].startswith(("markdown/", "pdf/"))
        ]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("paper_id", "title"), *((r["paper_id"], _without_latex(r["title"])) for r in rows)]
        )


def _without_latex(title: str) -> str:
    return re.sub(
        r"\$([^$]+)\$ ?(?=:)|\$([^$]+)\$", lambda m: re.sub(r"\\\w+|[{}^_ $]", "", m[0]), title
    )


if __name__ == "__main__":
    main()
