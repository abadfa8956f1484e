"""Papers as BibTeX entries. Text stays text: nothing in a title becomes a LaTeX command."""

import re

import pandas as pd

from backend.exports.markup import LATEX_ESCAPES
from backend.sources.anthology_ids import page_url
from backend.store.papers import Papers

_ESCAPES = str.maketrans(LATEX_ESCAPES)


def bibtex(papers: Papers) -> bytes:
    """Keys are paper ids. What the store does not know is left out."""
    table = papers.frame("paper_id", "title", "authors", "venue", "year", "anthology_id")
    rows = table.astype(object).where(pd.notna(table), None).itertuples(index=False)
    entries = []
    for paper_id, title, authors, venue, year, anthology_id in rows:
        fields = {
            "title": title and f"{{{_text(title)}}}",  # The inner braces keep its capitals.
            "author": authors and _text(re.sub(r",? et al\.?$", " and others", authors)),
            "booktitle": venue and _text(f"Proceedings of {venue} {year or ''}"),
            "year": year,
            "url": anthology_id and page_url(anthology_id),
            "key": None if authors else _text(paper_id),  # What BibTeX sorts by without authors.
        }
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        entries.append(f"@{'inproceedings' if venue else 'misc'}{{{paper_id},\n{lines}}}\n")
    return "\n".join(entries).encode()


def _text(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)
