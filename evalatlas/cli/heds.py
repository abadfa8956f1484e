"""The commands for the Human Evaluation Datasheet."""

import json
import os
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import evalatlas
from evalatlas.cli import console, options
from evalatlas.cli.console import count, printable, say

if TYPE_CHECKING:
    from evalatlas.datasheets import Datasheet, Suggestion

app = typer.Typer(help="The Human Evaluation Datasheet, HEDS 3.0.", no_args_is_help=True)
SheetName = Annotated[
    str, typer.Argument(help="A JSON file of HEDS 3.0 or the form before it, or a stored sheet.")
]
SheetFormat = Annotated[
    Literal["json", "latex", "markdown"] | None,
    typer.Option("--format", help="Default: the output file's suffix, else json."),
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
    rubric: options.Rubric = None,
    name: Annotated[
        str | None, typer.Option(help="Save it in the store, to fill in on the Datasheet page.")
    ] = None,
    format_name: SheetFormat = None,
    path: options.Output = None,
    store: options.Store = None,
) -> None:
    """Write a new sheet as the official form's JSON."""
    if accept and not paper:
        raise evalatlas.UsageError("--accept needs --from")
    if path and path.is_file() and path.stat().st_size:
        raise evalatlas.UsageError(
            f"{path} exists, and a new sheet would replace it; name another file"
        )
    chosen = _format(path, format_name)
    sheet = evalatlas.datasheets.new(paper, criterion or (), rubric)
    if paper:
        found = sheet.suggestions
        for suggestion in found:
            say(_shown(suggestion))
        if accept:
            sheet.accept(*found)
        how = "accepted" if accept else "waiting for `evalatlas heds accept` or the Datasheet page"
        say(f"{count(len(found), 'suggestion')}, {how}." if found else "No answer was found.")
    if name:
        say(f"Saved as “{options.open_store(store, missing_ok=True).datasheets.add(name, sheet)}”.")
    if path or not name:
        console.write_text(sheet.render(chosen), path)


@app.command("accept")
def accept_suggestions(
    sheet: SheetName,
    numbers: Annotated[
        list[str] | None, typer.Argument(help="Questions or sections. Default: all unanswered.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace an option or number that you gave.")
    ] = False,
    format_name: SheetFormat = None,
    path: options.Output = None,
    store: options.Store = None,
) -> None:
    """Take suggestions as answers. A stored sheet is changed, and a file is written anew."""

    def accept(opened: "evalatlas.datasheets.Datasheet") -> None:
        say(f"Accepted {count(opened.accept(*numbers or (), replace=replace), 'suggestion')}.")
        if differing := [s.number for s in opened.suggestions if opened.conflicts(s)]:
            listed = ", ".join(dict.fromkeys(differing))
            say(f"Your own answers to {listed} differ. To drop one, name it with --replace.")

    if _is_stored(sheet, store) and not path:
        with options.open_store(store, missing_ok=True).datasheets.editing(sheet) as stored:
            accept(stored)
        return
    chosen, loaded = _format(path, format_name), _load(sheet, store)
    accept(loaded)
    console.write_text(loaded.render(chosen), path)


@app.command()
def check(
    sheet: SheetName,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    store: options.Store = None,
) -> None:
    """Apply the official form's rules. Errors give exit status 1, and warnings do not."""
    loaded = _load(sheet, store)
    found, pending = loaded.problems(), loaded.suggestions
    if as_json:
        listed = {
            f"{level}s": [
                {"number": p.question.number, "criterion": p.slot or None, "message": p.message}
                for p in found
                if p.level == level
            ]
            for level in ("error", "warning")
        }
        print(json.dumps(listed | {"notes": loaded.notes, "suggestions": len(pending)}, indent=2))
    else:
        for level, question, slot, message in found:
            where = evalatlas.datasheets.place(question, slot)
            print(printable(f"{level}: {where} {question.prompt}: {message}"))
        for suggestion in pending:
            print(printable(f"suggestion: {_shown(suggestion)}"))
        print(f"{evalatlas.datasheets.count_problems(found)}.")
    if any(problem.level == "error" for problem in found):
        raise typer.Exit(1)


@app.command()
def convert(
    sheet: SheetName,
    format_name: SheetFormat = None,
    path: options.Output = None,
    store: options.Store = None,
) -> None:
    """Write a sheet as HEDS 3.0 JSON, as a LaTeX appendix or as Markdown."""
    chosen = _format(path, format_name)
    if chosen != "json":
        console.keep_apart(path, Path(sheet))
    loaded = _load(sheet, store)
    if chosen == "latex" and (unset := loaded.missing_in_latex()):
        say(f"Plain LaTeX lacks {count(len(unset), 'character')}, written like {unset[0]}.")
    console.write_text(loaded.render(chosen), path)


@app.command()
def diff(
    a: SheetName,
    b: SheetName,
    everything: Annotated[
        bool, typer.Option("--all", help="The questions with equal answers too.")
    ] = False,
    format_name: options.Format = None,
    path: options.Output = None,
    store: options.Store = None,
) -> None:
    """Compare two sheets question by question."""
    console.keep_apart(path, Path(a), Path(b))
    comparison = evalatlas.datasheets.compare(_load(a, store), _load(b, store))
    shown = comparison.table if everything else comparison.differences
    if format_name or path:
        console.write_table(shown, format_name, path)
        return
    for _, row in shown.iterrows():
        print(printable(comparison.heading(row)))
        for side in "ab":
            answer = textwrap.indent(row[side] or "(not answered)", " " * 5).lstrip()
            print(printable(f"  {side.upper()}: {answer}"))
    print(comparison.summary)


def _format(path: Path | None, given: str | None = None) -> str:
    by_suffix = {kind.suffix: name for name, kind in evalatlas.datasheets.FORMATS.items()}
    return console.format_for(path, given, by_suffix)


def _is_stored(reference: str, store: Path | None) -> bool:
    if os.path.exists(reference):  # noqa: PTH110 (Path.exists raises on a long name)
        return False
    return reference in evalatlas.open_store(store, missing_ok=True).datasheets.names()


def _load(reference: str, store: Path | None) -> "Datasheet":
    if _is_stored(reference, store):
        sheet = options.open_store(store, missing_ok=True).datasheets.get(reference)
    else:
        sheet = evalatlas.datasheets.load(reference)
    for note in sheet.notes:
        say(f"{Path(reference).name}: {note}")
    return sheet


def _shown(suggestion: "Suggestion") -> str:
    source = evalatlas.formatting.quote_place
    quotes = (f"\n    “{quote.quote}” ({source(quote)})" for quote in suggestion.evidence)
    question = suggestion.question
    where = f"{evalatlas.datasheets.place(question, suggestion.slot)} {question.prompt}"
    return f"{where}: {suggestion.describe()}{''.join(quotes)}"
