"""evalatlas extract"""

import time
from pathlib import Path
from typing import Annotated, Literal

import typer

from backend.pipeline.job import Job, Summary
from backend.pipeline.run import Estimate, estimate, run
from backend.records.catalogue import DEFAULT_COLLECTION, Collection
from backend.records.filters import Filters
from backend.sources.tables import read_text
from backend.sources.values import collection_name
from evalatlas.cli import options
from evalatlas.cli.console import count, printable, progress_bar, say
from extraction.errors import AtlasError, UsageError
from extraction.questionnaire import parse_questions
from extraction.schema import QUESTIONS

_MODELS = "Models"
_SHOWN = 10


def extract(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            help=(
                "PDF, LaTeX, Word, TEI, Markdown or text files, folders, ACL Anthology ids, volumes"
                " or URLs, or the word anthology with --venue and --year. With none, the stored"
                " papers."
            )
        ),
    ] = None,
    store: options.Store = None,
    collection: Annotated[
        list[str] | None,
        typer.Option(
            help=f"Where the sources go (default: {DEFAULT_COLLECTION}). With no source, a filter."
        ),
    ] = None,
    metadata: Annotated[
        list[Path] | None,
        typer.Option(
            help=(
                "Titles, venues and years: a CSV or XLSX table, Anthology XML, or a folder of"
                " that. Repeatable."
            )
        ),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Take a random sample of this size.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of that sample.")] = 0,
    workers: Annotated[
        int | None,
        typer.Option(
            min=1, max=256, help="Papers at a time. Default: all cores, and one model call a host."
        ),
    ] = None,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Try again what failed in earlier runs.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print papers, calls and tokens, and change nothing.")
    ] = False,
    short: Annotated[
        bool, typer.Option("--short", help="With anthology: the volumes of short papers too.")
    ] = False,
    findings: Annotated[
        bool, typer.Option("--findings", help="With anthology: the conferences' Findings too.")
    ] = False,
    grobid: Annotated[
        str | None, typer.Option(metavar="URL", help="Convert PDFs on this GROBID server.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="Read with this Ollama model. Repeat it for a majority vote.",
            rich_help_panel=_MODELS,
        ),
    ] = None,
    verifier: Annotated[
        str | None,
        typer.Option(help="A model that checks and corrects the answers.", rich_help_panel=_MODELS),
    ] = None,
    host: options.Hosts = None,
    context: Annotated[
        Literal["evidence", "full"],
        typer.Option(help="Send the best sentences, or the whole paper.", rich_help_panel=_MODELS),
    ] = "evidence",
    only_uncertain: Annotated[
        bool,
        typer.Option(
            "--only-uncertain",
            help="Ask only what the builtin reader is unsure of.",
            rich_help_panel=_MODELS,
        ),
    ] = False,
    questions: Annotated[
        list[str] | None,
        typer.Option(
            help="A TOML file of your own questions, or standard ones separated by commas.",
            rich_help_panel=_MODELS,
        ),
    ] = None,
    venue: options.Venue = None,
    year: options.Year = None,
    task: options.Task = None,
) -> None:
    """Read papers into the store. Run it again to resume; what is done is not redone."""
    if sources and len(collection or []) > 1:
        raise UsageError("sources go into one --collection")
    files = [Path(q) for q in questions or [] if q.lower().endswith(".toml") or Path(q).is_file()]
    names = [q for q in questions or [] if Path(q) not in files]
    asked = {name.strip() for listed in names for name in listed.split(",")}
    job = Job(
        sources=tuple(sources or ()),
        metadata=tuple(metadata or ()),
        destination=Collection(collection_name(collection[0])) if collection else None,
        filters=Filters.of(
            collection=None if sources else collection, venue=venue, year=year, task=task
        ),
        limit=limit,
        seed=seed,
        models=tuple(model or ()),
        verifier=verifier,
        hosts=tuple(host or ()),
        context=context,
        questions=(
            *(q for q in QUESTIONS if q in asked or not questions),
            *(asked - QUESTIONS.keys()),
        ),
        custom=tuple(q for file in files for q in parse_questions(read_text(file), file)),
        only_uncertain=only_uncertain,
        workers=workers,
        retry_failed=retry_failed,
        short=short,
        findings=findings,
        grobid=grobid,
        scheduler=scheduler,
    )
    directory = options.named_store(store)
    if dry_run:
        with progress_bar() as progress:
            expected = estimate(job, directory, progress)
        _print_estimate(expected)
    elif run_and_report(job, directory).failures:
        raise typer.Exit(1)


def run_and_report(job: Job, store: Path) -> Summary:
    summary, started = Summary(), time.monotonic()
    try:
        with progress_bar() as progress:
            run(job, store, progress, summary)
    except (KeyboardInterrupt, AtlasError) as error:
        if summary.papers or isinstance(error, KeyboardInterrupt):
            say("Stopped. Finished papers are stored, and the same command resumes.")
        if isinstance(error, KeyboardInterrupt):
            raise typer.Exit(130) from None
        raise
    _print_summary(summary, time.monotonic() - started)
    return summary


def _print_summary(summary: Summary, seconds: float) -> None:
    for note in summary.notes[:_SHOWN]:
        say(note)
    if len(summary.notes) > _SHOWN:
        say(f"And {count(len(summary.notes) - _SHOWN, 'more note')}.")
    for failure in summary.failures[:_SHOWN]:
        say(f"Failed{'' if failure.is_new else ' earlier'}: {failure.source}: {failure.reason}")
    if summary.failures:
        say("`evalatlas status` lists every failure, and --retry-failed tries them again.")
    print(f"{count(len(summary.papers), 'paper')} in {seconds:.1f} s: {summary.tally()}.")
    if summary.prompt_tokens:
        print(
            f"Tokens: {summary.prompt_tokens:,} in prompts, {summary.output_tokens:,} in answers."
        )


def _print_estimate(expected: Estimate) -> None:
    for note in expected.notes:
        say(note)
    print(f"Papers: {expected.papers:,}")
    for name, papers in expected.to_read.items():
        print(
            f"{printable(name)}: {count(papers, 'paper')} to read,"
            f" {count(expected.calls[name], 'call')},"
            f" about {count(expected.tokens[name], 'prompt token')}"
        )
    print(f"Calls: {expected.calls.total():,}\nPrompt tokens: about {expected.tokens.total():,}")
    if expected.unreadable:
        print(f"Files that cannot be read: {expected.unreadable:,}")
    if total := expected.downloads.total():
        print(f"Still to download, and not counted above: {count(total, 'paper')}")
        for (venue, year), papers in sorted(expected.downloads.items()):
            print(f"  {printable(venue)} {year}: {papers:,}")
