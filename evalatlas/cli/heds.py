"""evalatlas heds"""

import json
import os
import textwrap
from pathlib import Path
from typing import Annotated, Literal

import typer

from backend.checks.report import source
from backend.datasheet import comparison, files, suggestions
from backend.datasheet.documents import DOCUMENTS
from backend.datasheet.form import place
from backend.datasheet.sheet import Sheet, count_problems, find_problems
from backend.datasheet.storage import SheetStorage
from backend.exchange.markup import UNSET
from evalatlas.cli import options, output
from evalatlas.cli.check import draft_of
from evalatlas.cli.console import count, printable, say
from evalatlas.paths import store_directory
from extraction.errors import UsageError

app = typer.Typer(help="The Human Evaluation Datasheet, HEDS 3.0.", no_args_is_help=True)
SheetName = Annotated[
    str, typer.Argument(help="A JSON file of HEDS 3.0 or the form before it, or a stored sheet.")
]


@app.command()
def new(
    paper: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Suggest answers from this paper.")
    ] = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Take the suggestions as answers.")
    ] = False,
    criterion: Annotated[
        list[str] | None, typer.Option(help="Add Section 4 for this criterion. Repeatable.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="Save it in the store, to fill in on the Datasheet page.")
    ] = None,
    path: output.Output = None,
    store: options.Store = None,
) -> None:
    """Write a new sheet as the official form's JSON."""
    if accept and not paper:
        raise UsageError("--accept needs --from")
    if path and path.is_file() and path.stat().st_size:
        raise UsageError(f"{path} exists, and a new sheet would replace it; name another file")
    sheet = Sheet()
    for named in criterion or []:
        sheet.add_criterion(named)
    if paper:
        found = suggestions.suggest(draft_of(paper).reading)
        suggestions.keep(sheet, found)
        for suggestion in found:
            say(_shown(suggestion))
        if accept:
            suggestions.accept(sheet, found)
        how = "accepted" if accept else "waiting for `evalatlas heds accept` or the Datasheet page"
        say(f"{count(len(found), 'suggestion')}, {how}." if found else "No answer was found.")
    sheet.complete()
    if name:
        saved = SheetStorage(options.named_store(store)).add(name, files.Loaded(sheet, []))
        say(f"Saved as “{saved}”.")
    if path or not name:
        output.write_text(files.to_json(sheet), path)


@app.command("accept")
def accept_suggestions(
    sheet: SheetName,
    numbers: Annotated[
        list[str] | None, typer.Argument(help="Questions or sections. Default: all unanswered.")
    ] = None,
    path: output.Output = None,
    store: options.Store = None,
) -> None:
    """Take suggestions as answers. A stored sheet is changed, and a file is written anew."""
    if _is_stored(sheet, store) and not path:
        with SheetStorage(options.named_store(store)).editing(sheet) as stored:
            _accept(stored.sheet, numbers or [])
        return
    loaded = _load(sheet, store).sheet
    _accept(loaded, numbers or [])
    output.write_text(files.to_json(loaded), path)


def _accept(sheet: Sheet, numbers: list[str]) -> None:
    wanted = [] if numbers else suggestions.unanswered(sheet)
    for number in numbers:
        found = [s for s in suggestions.pending(sheet) if f"{s.number}.".startswith(f"{number}.")]
        if not found:
            raise UsageError(f"the sheet has no suggestion for {number}")
        wanted += found
    suggestions.accept(sheet, wanted)
    say(f"Accepted {count(len(set(wanted)), 'suggestion')}.")


@app.command()
def check(
    sheet: SheetName,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    store: options.Store = None,
) -> None:
    """Apply the official form's rules. Errors give exit status 1, and warnings do not."""
    loaded, notes = _load(sheet, store)
    found, pending = find_problems(loaded), suggestions.pending(loaded)
    if as_json:
        listed = {
            f"{level}s": [
                {"number": p.question.number, "criterion": p.slot or None, "message": p.message}
                for p in found
                if p.level == level
            ]
            for level in ("error", "warning")
        }
        print(json.dumps(listed | {"notes": notes, "suggestions": len(pending)}, indent=2))
    else:
        for level, question, slot, message in found:
            print(printable(f"{level}: {place(question, slot)} {question.prompt}: {message}"))
        for suggestion in pending:
            print(printable(f"suggestion: {_shown(suggestion)}"))
        print(f"{count_problems(found)}.")
    if any(problem.level == "error" for problem in found):
        raise typer.Exit(1)


@app.command()
def convert(
    sheet: SheetName,
    format_name: Annotated[
        Literal["json", "latex", "markdown"] | None,
        typer.Option("--format", help="Default: the output file's suffix, else json."),
    ] = None,
    path: output.Output = None,
    store: options.Store = None,
) -> None:
    """Write a sheet as HEDS 3.0 JSON, as a LaTeX appendix or as Markdown."""
    by_suffix = {document.suffix: name for name, document in DOCUMENTS.items()}
    chosen = format_name or by_suffix.get(output.suffix_of(path), "json")
    if chosen != "json":
        output.keep_apart(path, Path(sheet))
    text = DOCUMENTS[chosen].write(_load(sheet, store).sheet)
    if chosen == "latex" and (unset := UNSET.findall(text)):
        say(f"Plain LaTeX lacks {count(len(unset), 'character')}, written like {unset[0]}.")
    output.write_text(text, path)


@app.command()
def diff(
    a: SheetName,
    b: SheetName,
    everything: Annotated[
        bool, typer.Option("--all", help="The questions with equal answers too.")
    ] = False,
    format_name: output.Format = None,
    path: output.Output = None,
    store: options.Store = None,
) -> None:
    """Compare two sheets question by question."""
    output.keep_apart(path, Path(a), Path(b))
    table = comparison.compare(_load(a, store).sheet, _load(b, store).sheet)
    shown = table if everything else comparison.differing(table)
    if format_name or path:
        output.write_table(shown, format_name, path)
        return
    for _, row in shown.iterrows():
        print(printable(comparison.heading(row)))
        for side in "ab":
            answer = textwrap.indent(row[side] or "(not answered)", " " * 5).lstrip()
            print(printable(f"  {side.upper()}: {answer}"))
    print(comparison.summary(table))


def _is_stored(reference: str, store: Path | None) -> bool:
    is_file = os.path.exists(reference)  # noqa: PTH110 (Path.exists raises on a long name)
    return not is_file and reference in SheetStorage(store_directory(store)).names()


def _load(reference: str, store: Path | None) -> files.Loaded:
    path = Path(reference)
    if _is_stored(reference, store):
        loaded = SheetStorage(options.named_store(store)).get(reference)
    else:
        loaded = files.read_sheet(path)
    for note in loaded.notes:
        say(f"{path.name}: {note}")
    return loaded


def _shown(suggestion: suggestions.Suggestion) -> str:
    quotes = (f"\n    “{quote.quote}” ({source(quote)})" for quote in suggestion.evidence)
    question = suggestion.question
    where = f"{place(question, suggestion.slot)} {question.prompt}"
    return f"{where}: {suggestion.describe()}{''.join(quotes)}"
