"""Storing imported results, in one commit."""

from pathlib import Path

from backend.batch.registry import Registry
from backend.sources.anthology_ids import id_of
from backend.sources.imports.results import ImportedPaper
from backend.sources.metadata import Metadata
from backend.store import catalogue
from backend.store.catalogue import Collection
from backend.store.document_rows import Entry
from backend.store.rows import reading_entry
from backend.store.writer import Writer
from extraction.readers.signature import digest


def store_imported(
    store: Path, papers: list[ImportedPaper], name: str, description: str, keep_terms: bool = False
) -> int:
    """Returns the number of papers that were new or had changed."""
    source = f"import:{name}"
    with Writer(store) as writer:
        snapshot = writer.snapshot()
        registry = Registry(snapshot)
        rows = snapshot.lookup("readings", "source", [source]).sort_by("seq").to_pylist()
        newest = {(row["paper_id"], row["reader"]): row["signature"] for row in rows}
        collection = Collection(name, description, source)
        existing = catalogue.collections(snapshot).get(name)
        is_current = existing is not None and (existing.reader is None or existing == collection)
        entries: list[Entry] = [] if is_current else [collection.entry()]
        changed = set()
        for paper in papers:
            anthology_id = paper.metadata.get("anthology_id") or id_of(paper.paper_id)
            paper_id = registry.paper_named(anthology_id) or paper.paper_id
            claims = [*Metadata().claims(paper_id, anthology_id, [])]
            if any(paper.metadata.values()) or not claims:
                claims.append({**paper.metadata, "origin": "import", "anthology_id": None})
            entries.append(registry.note(registry.news(paper_id, claims, name)))
            signatures = [digest(r.signature, source, keep_terms) for r in paper.readings]
            # A paper's readings are stored together, since their order is their precedence.
            if signatures != [newest.get((paper_id, r.reader)) for r in paper.readings]:
                changed.add(paper_id)
                for reading, signature in zip(paper.readings, signatures, strict=True):
                    update = {"signature": signature, "source": source, "keep_terms": keep_terms}
                    entries.append(reading_entry(paper_id, reading.model_copy(update=update)))
        writer.add(*entries)
    return len(changed)
