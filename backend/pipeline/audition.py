"""An audition's run. Its papers are read in a store of their own, so no record changes by it."""

import logging
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pyarrow.compute as pc

from backend.annotation.audition import Contest, Expected, from_sample, set_aside_labels
from backend.annotation.samples import Item, Votes, sample_named
from backend.pipeline.job import Job, Progress, Summary
from backend.pipeline.read import readings_done
from backend.pipeline.run import run
from backend.records.catalogue import DEFAULT_COLLECTION, Collection
from backend.records.corrections import Author, append_edit
from backend.records.filters import Filters
from backend.records.standing import Audition, all_auditions, reader_key
from backend.records.view import View
from backend.sources.anthology import id_of
from backend.store.log import READER
from backend.store.manifest import StoreError
from backend.store.rows import document_entry, load_documents, load_readings, reading_entry
from backend.store.writer import Writer
from extraction.errors import AtlasError, UsageError
from extraction.readers.base import setup_of
from extraction.readers.registry import create_reader
from extraction.readers.signature import digest

FOLDER = "auditions"
FEWEST_PAPERS = 5
_LOG = logging.getLogger(__name__)


def audition(
    job: Job, store: Path, progress: Progress, summary: Summary, labels: Votes | None = None
) -> Audition:
    """Measures the job's one model, and logs the result. Calling it again resumes.

    The labels are these, else those of the job's sample, else the set-aside papers'.
    """
    view, trial = View(store), store / FOLDER
    if labels is None and job.sample:
        labels = sample_named(store, job.sample).labels(view.questionnaire)
    expected = _first(labels, job.limit) if labels else set_aside_labels(job.limit)
    wanted = list(dict.fromkeys(paper_id for paper_id, _ in expected))
    if len(wanted) < FEWEST_PAPERS:
        raise UsageError(
            f"an audition needs {FEWEST_PAPERS} or more papers with settled labels of the standard"
            f" fields, and has {len(wanted)}"
        )
    reader = create_reader(job.models[0], job.reader_options)
    if reader.kind != "model":
        raise UsageError(f"{reader.name} is what a model is measured against; name a model")
    _copy_papers(view, trial, wanted, reader.name)
    ids = _fetch(trial, wanted, job.retry_failed, progress)
    filters = Filters(paper_id=ids)
    run(Job(filters=filters), trial, progress, Summary())
    started = time.monotonic()
    run(replace(job, filters=filters, limit=None), trial, progress, summary)
    elapsed, read = time.monotonic() - started, View(trial)
    if failures := summary.failures:
        _LOG.warning("Failed: %s: %s. --retry-failed asks again.", *failures[0][:2])
    setup = setup_of(reader)
    is_timed = len(summary.worked) >= FEWEST_PAPERS
    seconds = elapsed / len(summary.worked) if is_timed else _past_seconds(view, read, ids, setup)
    contest = Contest(read, reader.name, setup, {i: e for i, e in expected.items() if i[0] in ids})
    result = Audition(
        reader=reader.name,
        labels=job.sample,
        papers=len(ids),
        failed=len(summary.failed),
        seconds=seconds,
        setup=setup,
        fields=contest.results(),
    )
    append_edit(view, "", READER, [("audition", result.model_dump(mode="json"))], Author())
    _add_builtin_readings(view, reader.name, progress)
    return result


def _past_seconds(view: View, trial: View, ids: list[str], setup: str) -> float:
    """The time per paper where this run read too few to tell.

    A repeat keeps the earlier audition's, since the readings' own times ignore parallel calls.
    """
    if earlier := [a for a in all_auditions(view.log) if (a.setup, a.papers) == (setup, len(ids))]:
        return earlier[-1].seconds
    own = trial.snapshot.lookup("readings", "paper_id", ids)
    own = own.filter(pc.starts_with(pc.field("signature"), f"{setup}|"))
    return float(pc.mean(own["seconds"]).as_py())


def _add_builtin_readings(view: View, model: str, progress: Progress) -> None:
    """Reads the papers that only models have read, so that the fields it lost have answers."""
    rows = view.snapshot.columns("readings", "paper_id", "reader", "kind", "text_hash").to_pandas()
    by_model = rows[rows["reader"].map(reader_key) == reader_key(model)].dropna()
    lacking = set(by_model["paper_id"]) - set(rows.loc[rows["kind"] == "builtin", "paper_id"])
    if not lacking:
        return
    filters = Filters(paper_id=sorted(lacking), collection=list(view.collections), screening="all")
    try:
        run(Job(filters=filters), view.directory, progress, Summary())
    except StoreError as error:
        _LOG.warning(
            "%s is still the only reader of %d papers, because %s. Run `evalatlas extract` later.",
            *(model, len(lacking), error),
        )


def _first(labels: Votes, limit: int | None) -> Mapping[Item, Expected]:
    expected = from_sample(labels.settled())
    ids = sorted({paper_id for paper_id, _ in expected}, key=digest)[:limit]
    return {item: own for item, own in expected.items() if item[0] in ids}


def _copy_papers(view: View, trial: Path, ids: list[str], model: str) -> None:
    """Copies the texts that the user's store has, and what the model has read of them there."""
    papers = view.catalogue.papers.filter(pc.field("paper_id").isin(ids))
    hashes = {row["paper_id"]: row["text_hash"] for row in papers.to_pylist() if row["text_hash"]}
    sources = view.snapshot.lookup("sources", "text_hash", hashes.values()).drop_columns("seq")
    source_of = {row["text_hash"]: row for row in sources.to_pylist()}
    readings = view.snapshot.lookup("readings", "paper_id", hashes)
    readings = readings.filter((pc.field("reader") == model) & pc.field("source").is_null())
    with Writer(trial) as writer:
        there = set(writer.snapshot().table("sources")["text_hash"].to_pylist())
        new = {paper_id: text for paper_id, text in hashes.items() if text not in there}
        documents = load_documents(view.snapshot, new.values())
        for paper_id, text_hash in new.items():
            rows = {
                "papers": [{"paper_id": paper_id, "origin": "id"}],
                "members": [{"paper_id": paper_id, "collection": DEFAULT_COLLECTION}],
                "sources": [source_of[text_hash] | {"paper_id": paper_id}],
            }
            writer.add(rows | document_entry(documents[text_hash]))
        if new:
            writer.add(Collection(DEFAULT_COLLECTION).entry())
        done = readings_done(writer.snapshot())
        paper_of = {
            row["seq"]: row["paper_id"]
            for row in readings.to_pylist()
            if (row["paper_id"], row["signature"]) not in done
        }
        for seq, reading in sorted(load_readings(view.snapshot, paper_of).items()):
            writer.add(reading_entry(paper_of[seq], reading))


def _fetch(trial: Path, wanted: list[str], retry_failed: bool, progress: Progress) -> list[str]:
    """Downloads the papers that have no text yet, and returns the ids of all that now have one."""

    def with_text() -> list[str]:
        papers = View(trial).catalogue.papers.filter(pc.field("text_hash").is_valid())
        return sorted(set(papers["paper_id"].to_pylist()) & set(wanted))

    fetched = Summary()
    if missing := [name for name in sorted(set(wanted) - set(with_text())) if id_of(name)]:
        run(Job(tuple(missing), retry_failed=retry_failed), trial, progress, fetched)
    ids = with_text()
    if len(ids) == len(wanted):
        return ids
    reason = f" ({fetched.failures[0].reason})" if fetched.failures else ""
    lacking = f"{len(wanted) - len(ids):,} of the {len(wanted):,} labelled papers have no text"
    if len(ids) < max(FEWEST_PAPERS, len(wanted) / 2):
        raise AtlasError(f"{lacking}{reason}. Try again, or audition on labels of your own")
    _LOG.warning("%s, and are left out%s.", lacking, reason)
    return ids
