"""The manual's examples run, and its references are complete."""

import doctest
import re
import shlex
import subprocess

import pytest
import typer

import evalatlas
from backend.analysis.associations import DEFAULT_PAIR
from backend.exchange.exports import TABLES
from evalatlas import cli, figures, schema
from extraction.schema import QUESTION_OF
from tests.support import COMMAND, ROOT, document, paper

DOCS = ROOT / "docs"


def blocks(page, *languages):
    return re.findall(rf"(?ms)^```({'|'.join(languages)})\n(.*?)^```", (DOCS / page).read_text())


def run_commands(block):
    for command, wanted in re.findall(r"(?m)^\$ evalatlas (.*)\n((?:[^$].*\n)*)", block):
        result = subprocess.run([*COMMAND, *shlex.split(command)], capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        printed = result.stderr + result.stdout
        assert doctest.OutputChecker().check_output(f"...{wanted}", printed, doctest.ELLIPSIS)


def test_the_tutorial_gives_the_output_that_it_shows(tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)
    runner, names = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS), {}
    for language, block in blocks("tutorial.md", "console", "pycon"):
        if language == "console":
            run_commands(block)
        else:
            example = doctest.DocTestParser().get_doctest(block, names, "tutorial", None, 0)
            assert runner.run(example, clear_globs=False).failed == 0
            names = example.globs
    row = names["judges"].iloc[-1]
    text = " ".join((DOCS / "tutorial.md").read_text().replace("\n> ", " ").split())
    assert f"Of {row.n} papers" in text
    assert f"{row.n_yes} use an LLM judge ({row.share:.0%}; 95% interval" in text
    assert f"{100 * row.low:.0f}–{row.high:.0%})" in text


def test_the_architecture_pages_reader_works():
    names = {}
    exec(blocks("architecture.md", "python")[0][1], names)
    parsed = document(paper(experiments="We use GPT-4 as a judge."))
    answer = names["KeywordReader"]().read(parsed, ["uses_llm_judge"]).answer("uses_llm_judge")
    assert answer.evidence[0].quote == "We use GPT-4 as a judge."


@pytest.mark.parametrize(
    "names",
    [
        evalatlas.__all__,
        [name for name in figures.__all__ if name.islower()],
        *(vars(kind) for kind in (evalatlas.Atlas, evalatlas.Selection, evalatlas.Paper)),
        evalatlas.Filters.__annotations__,
    ],
    ids=["package", "figures", "Atlas", "Selection", "Paper", "Filters"],
)
def test_the_python_reference_has_every_public_name(names):
    code = " ".join(re.findall(r"`([^`\n]+)`", (DOCS / "python.md").read_text()))
    documented = set(re.findall(r"\w+", code))
    assert [name for name in names if name[0] != "_" and name not in documented] == []


def test_the_help_of_export_names_every_choice():
    help_text = " ".join(
        str(p.help) for p in typer.main.get_command(cli.app).commands["export"].params
    )
    choices = [*TABLES, *schema.METHOD_NAMES, *schema.PAPER_TYPES, DEFAULT_PAIR]
    assert [choice for choice in choices if choice not in help_text] == []


def test_every_command_option_and_field_is_documented():
    manual = (ROOT / "docs" / "commands.md").read_text()
    groups = typer.main.get_command(cli.app).commands
    inner = {
        f"{g} {n}": c
        for g, group in groups.items()
        for n, c in getattr(group, "commands", {}).items()
    }
    for name, command in (groups | inner).items():
        options = [
            o for p in command.params for o in (p.secondary_opts or p.opts) if o.startswith("--")
        ]
        assert [word for word in (f"evalatlas {name}", *options) if word not in manual] == []
    fields = (ROOT / "docs" / "data.md").read_text()
    assert [field for field in QUESTION_OF if f"`{field}`" not in fields] == []


def test_links_between_documents_lead_somewhere():
    for page in [
        ROOT / "README.md",
        ROOT / "benchmarks" / "README.md",
        *(ROOT / "docs").glob("*.md"),
    ]:
        targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
        assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_rubric_pages_example_is_a_rubric():
    (_, text), *_ = blocks("rubrics.md", "toml")
    assert evalatlas.rubrics.load(evalatlas.File("r.toml", text.encode())).units == {
        "output",
        "sentence",
        "pair",
    }
