"""The library by itself, as a script or a notebook uses it."""

import os
import subprocess
import sys
from unittest import mock

import pandas as pd
import pytest

import evalatlas
from evalatlas import Filters, UsageError, datasheets, figures, workbench
from evalatlas.shipped import EXAMPLE_DRAFT
from extraction.readers import registry
from extraction.readers.base import Reader
from extraction.readers.signature import signature_of
from extraction.schema import Answer, Reading
from tests.pages import run_page, shown
from tests.support import EXAMPLES, ROOT, paper, write

SCRIPT = """
import sys
import evalatlas
print("started")
sys.platform = sys.argv[1]
atlas = evalatlas.open_store("store", missing_ok=True)
print(atlas.extract("a.md"), evalatlas.read("a.md").record["metrics"])
"""


class Sceptic(Reader):
    """A whole reader, as the architecture page describes one."""

    name = "sceptic"

    def signature(self, text_hash, questions, draft=None):
        return signature_of(self.name, text_hash, questions=",".join(questions))

    def read(self, document, questions, draft=None):
        answers = [Answer(question=name, value="no") for name in questions if name != "paper_type"]
        return Reading(
            reader=self.name,
            kind=self.kind,
            signature=self.signature(document.hash, questions),
            text_hash=document.hash,
            answers=answers,
        )


def run_script(folder, text, *arguments):
    command = [sys.executable, write(folder / "script.py", text), *arguments]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_python_fills_an_empty_store(atlas):
    assert atlas.estimate(EXAMPLES / "papers").papers == 6
    assert not atlas.exists
    summary = atlas.extract(EXAMPLES / "papers", metadata=EXAMPLES / "metadata.csv")
    assert repr(summary) == "<Summary: 6 read, 0 already done, 0 failed>"
    assert repr(atlas).endswith("6 papers; collections: my-papers>")
    assert atlas.papers().year.notna().all()
    assert not atlas.estimate(EXAMPLES / "papers").to_read


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"model": "a"}, "no option 'model'"), ({"limit": 0}, "above 0"), ({"context": "x"}, "full")],
)
def test_a_wrong_option_of_extract_is_named(atlas, arguments, message):
    with pytest.raises(UsageError, match=message):
        atlas.extract(EXAMPLES / "papers", **arguments)
    assert not atlas.exists


def test_an_empty_list_of_files_does_not_mean_the_whole_store(atlas, examples):
    with pytest.raises(UsageError, match="empty"):
        atlas.extract([])


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_a_script_needs_no_main_guard_on_any_platform(tmp_path, platform):
    write(tmp_path / "a.md", paper())
    script = SCRIPT.replace("sys.platform =", "import evalatlas.atlas\nsys.platform =")
    result = run_script(tmp_path, script, platform)
    assert result.stdout.splitlines() == [
        "started",
        "<Summary: 1 read, 0 already done, 0 failed> ['BLEU', 'ROUGE']",
    ]


@pytest.mark.parametrize("name", ["extraction.py", "backend.py", "backend/__init__.py"])
def test_a_users_file_that_hides_a_package_is_named(tmp_path, name):
    own = write(tmp_path / name, "raise SystemExit('their code ran')")
    result = run_script(tmp_path, "import evalatlas")
    assert f"ImportError: {own} hides" in result.stderr


def test_a_path_without_a_store_warns(cli, store, examples, tmp_path, recwarn):
    evalatlas.open_store(store)
    assert not recwarn.list
    with pytest.warns(UserWarning, match="no store at .*typo"):
        assert evalatlas.open_store(tmp_path / "typo").papers().empty
    assert not (tmp_path / "typo").exists()


def test_a_command_says_that_there_is_no_store(cli):
    assert "There is no store at" in cli("export", "papers").err
    assert "There is no store at" not in cli("extract", EXAMPLES / "papers" / "hearth.md").err


def test_a_reading_shows_its_quotes_marked_and_its_text_stays_text(tmp_path):
    sentence = "We report BLEU <script>x</script> and ROUGE on the test set."
    text = paper(experiments=sentence).replace("#", "")
    reading = evalatlas.read(write(tmp_path / "a.txt", text))
    html = reading._repr_html_()
    assert "<mark>We report BLEU &lt;script&gt;x&lt;/script&gt; and ROUGE" in html
    assert "<script>" not in html
    assert "metrics: BLEU; ROUGE" in repr(reading)
    assert set(reading.evidence.query("field == 'metrics'").quote) == {sentence}


def test_reading_a_file_gives_the_record_that_extracting_it_does(atlas):
    file = EXAMPLES / "papers" / "hearth.md"
    (paper_id,) = atlas.extract(file).papers
    record, stored = evalatlas.read(file).record, atlas.paper(paper_id).record
    assert record == {field: stored[field] for field in record}


def test_a_paper_has_its_evidence_and_marks_it(atlas, examples):
    found = atlas.paper(examples["Tide"])
    pd.testing.assert_frame_equal(found.evidence, atlas.evidence(paper_id=found.id))
    assert all(quote in found.text for quote in found.evidence.quote)
    assert found._repr_html_().count("<mark>") >= 3
    assert repr(found).startswith(f"<Paper {found.id}: Tide")


def test_the_filter_paper_id(atlas, cli, examples, caplog):
    wanted = sorted([examples["Tide"], examples["Sorting"]])
    assert atlas.papers(paper_id=wanted).paper_id.tolist() == wanted
    assert atlas.papers(Filters(paper_id=wanted[0])).paper_id.tolist() == wanted[:1]
    assert atlas.papers(paper_id=[]).empty
    assert atlas.papers(paper_id="typo").empty
    assert "Ids that the store lacks: 1, such as typo." in caplog.text
    assert cli("export", "papers", "--format=jsonl", "--paper-id", wanted[0]).out.count("\n") == 1


def test_filters_mean_what_was_typed():
    assert Filters(venue="ACL", year="2020-2021") == Filters(venue=["ACL"], year=[2020, 2021])
    assert Filters(generation_only="false") == Filters()
    assert Filters(year="unknown").but(venue="ACL").year == (None,)
    assert repr(Filters(task="MT")) == "Filters(task=('MT',))"
    with pytest.raises(UsageError, match="a first and a last"):
        Filters(year="2020-")


def test_a_notebook_gets_the_heatmaps_q_values(atlas, store):
    atlas.load_starter()
    figure = figures.metrics_and_criteria(atlas.select(year="2023-2025"))
    cell = figure.table.query("0.001 < q < 0.9 and n_both > 0").iloc[0]
    labels = shown(run_page(store, "Associations", year="2023-2025")).splitlines()
    label = next(x for x in labels if x.startswith(f"{cell.a} with {cell.b} ({cell.side})"))
    assert f"q = {cell.q:.3f}" in label
    behind = figure.drilldown(cell.name)
    assert len(behind.papers.table()) == cell.n_both


def test_a_new_reader_is_one_class_and_one_line(atlas, examples):
    with mock.patch.dict(registry.READERS, sceptic=Sceptic):
        assert atlas.estimate(models="sceptic").to_read == {"sceptic": 6}
        assert len(atlas.extract(models=["builtin", "sceptic"]).worked) == 6
        assert not atlas.extract(models=["builtin", "sceptic"]).worked
        with pytest.raises(UsageError, match="cannot verify"):
            atlas.extract(verifier="sceptic")
    assert not atlas.papers(reader="sceptic").is_nlg.any()
    assert atlas.papers(reader="vote").is_nlg.equals(atlas.papers(reader="builtin").is_nlg)


def test_the_workbench_gives_a_dataframe_and_its_file_the_same_result():
    for tool, path in (
        (workbench.validate, workbench.EXAMPLE_OUTPUTS),
        (workbench.judge, workbench.EXAMPLE_OUTPUTS),
        (workbench.sample, workbench.EXAMPLE_UNRATED),
        (workbench.rescale, workbench.EXAMPLE_JUDGMENTS),
    ):
        options = {"resamples": 20} if tool is workbench.validate else {}
        frame = pd.read_csv(path).set_index("item_id")
        of_file, of_frame = tool(path, **options), tool(frame, **options)
        pd.testing.assert_frame_equal(of_file.table, of_frame.table)
        assert repr(of_file) == repr(of_frame)


def test_a_bad_cell_of_a_dataframe_is_named():
    frame = pd.read_csv(workbench.EXAMPLE_OUTPUTS)
    frame.loc[2, "item_id"] = None
    with pytest.raises(UsageError, match="the DataFrame, row 3, column item_id"):
        workbench.validate(frame)


def test_labels_are_drawn_saved_and_scored(atlas, examples):
    sample = atlas.labels.draw("pilot", size=2, fields="uses_metrics", annotators=1)
    first, second = sample.papers
    sample.save(first, "Ada", {"uses_metrics": True})
    assert sample.assignment("ada") == ([first], [second])
    sheet = sample.sheet("Ada").assign(uses_metrics="yes")
    assert sample.import_sheets(sheet)[:2] == (2, 1)
    assert sample.is_finished
    own = atlas.score(pd.DataFrame({"paper_id": sample.papers, "uses_metrics": True}))
    pd.testing.assert_frame_equal(own.accuracy, atlas.score("pilot").accuracy)
    assert own.accuracy.n.tolist() == [2]


def test_a_check_leads_to_a_stored_datasheet(atlas):
    report = evalatlas.check(EXAMPLE_DRAFT)
    assert "the starter collection" in repr(report)
    name = atlas.datasheets.add("Draft", datasheets.new(report))
    with atlas.datasheets.editing(name) as sheet:
        accepted = sheet.accept()
        sheet.fill("1.1.1", "https://example.org/paper")
    assert accepted > 0
    assert "example.org/paper" in atlas.datasheets.get(name).render("markdown")
    assert len(datasheets.compare(sheet, datasheets.new()).differences) > accepted


def test_help_loads_none_of_the_slow_libraries(tmp_path):
    script = (
        "import atexit, sys\n"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
        "from evalatlas.cli import main\nmain()"
    )
    result = run_script(tmp_path, script, "--help")
    assert "extract" in result.stdout
    assert not {"numpy", "pandas", "pydantic", "httpx", "rich"} & set(result.stderr.split())


def test_a_selection_takes_natural_values_and_keeps_its_narrowing(atlas, examples):
    everyone = atlas.select()
    assert everyone.having("year", 2023).ids == atlas.select(year=2023).ids
    assert everyone.having("metrics", ["rouge"]).ids == atlas.select(metric="ROUGE").ids
    assert everyone.having("uses_llm_judge", True).ids == atlas.select(method="judge").ids
    assert len(everyone.having("human_evaluators")) == atlas.papers().human_evaluators.count()
    narrowed = everyone.having("uses_llm_judge").but(year=2024)
    assert list(narrowed) == atlas.papers(method="judge", year=2024).paper_id.tolist()
    assert atlas.papers(narrowed).paper_id.tolist() == narrowed.ids
    for wrong in (lambda: everyone.counts("metric"), lambda: figures.top_terms(everyone, "year")):
        with pytest.raises(UsageError):
            wrong()


def test_any_dataframe_is_written_as_it_is():
    frame = pd.DataFrame({"title": pd.array(["Tea", None], object)}, pd.Index([1, 2], name="n"))
    assert evalatlas.files.table_bytes(frame) == b"n,title\n1,Tea\n2,\n"


def test_reading_works_inside_a_users_own_pool(tmp_path):
    write(tmp_path / "a.md", paper())
    script = (
        "import multiprocessing, evalatlas\n"
        "def metrics(name): return evalatlas.read(name).record['metrics']\n"
        "metrics('a.md')\n"
        "with multiprocessing.get_context('fork').Pool(1) as pool:\n"
        "    print(pool.map(metrics, ['a.md']))"
    )
    assert run_script(tmp_path, script).stdout == "[['BLEU', 'ROUGE']]\n"
