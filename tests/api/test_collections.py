"""A store with the starter, the study and papers of one's own, which is the usual case."""

import pytest

import evalatlas
from evalatlas import accuracy, figures, findings
from tests.pages import run_page, shown
from tests.support import paper, write

OWN = "Three annotators rate the relevance of each summary on a 5-point Likert scale."


@pytest.fixture(scope="module")
def mixed(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    atlas = evalatlas.open_store(folder / "store", missing_ok=True)
    atlas.load_starter()
    atlas.import_results(shared / "study" / "corpus.json", keep_terms=True)
    atlas.extract([write(folder / f"{n}.md", paper(f"Pot {n}", OWN)) for n in range(3)])
    return atlas


def test_pages_count_generation_papers_and_exports_count_all(mixed):
    generating, everyone = (
        mixed.adoption(year=2025, generation_only=only).iloc[0] for only in (True, False)
    )
    assert generating.share > 0.9 > everyone.share
    text = shown(run_page(mixed.directory, "Overview"))
    assert f"Automatic metrics, 2025: {generating.n_yes:,} of {generating.n:,} papers" in text
    assert "selected generation papers" in text
    text = shown(run_page(mixed.directory, "Overview", generation_only="false"))
    assert f"Automatic metrics, 2025: {everyone.n_yes:,} of {everyone.n:,} papers" in text
    assert f"{len(mixed.select()):,} papers. Click" in shown(run_page(mixed.directory, "Papers"))


def test_an_uneven_mix_is_warned_of_and_can_be_drawn_apart(mixed):
    warning = "The mix of collections differs by year"
    assert figures.uneven_collections(mixed.select()) == ["study", "starter"]
    assert warning in shown(run_page(mixed.directory, "Trends"))
    assert warning not in shown(run_page(mixed.directory, "Trends", collection="study"))
    text = shown(run_page(mixed.directory, "Overview", apart="true"))
    assert "Automatic metrics in study, 2020:" in text
    assert "Automatic metrics in starter, 2025:" in text


@pytest.mark.parametrize("field", ["human_methods", "human_evaluators", "metric_criteria"])
def test_a_field_that_a_reader_never_records_is_in_no_denominator(mixed, field):
    counted = mixed.select().denominator(field)
    assert set(counted) == set(mixed.select(collection=["starter", "my-papers"]))
    assert len(mixed.select(collection="study").denominator(field)) == 0


def test_shares_of_an_unrecorded_field_are_those_of_the_readers_that_record_it(mixed):
    everyone, recording = mixed.select(), mixed.select(collection=["starter", "my-papers"])
    first, second = (figures.terms_by_year(s, "human_methods").table for s in (everyone, recording))
    assert first.equals(second)
    assert everyone.table("stated-pairs").equals(recording.table("stated-pairs"))
    unread = next(iter(everyone.having("reader", "study").having("uses_human_eval")))
    assert not mixed.paper(unread).is_recorded("human_methods")
    assert mixed.paper(unread).is_recorded("human_criteria")


@pytest.mark.parametrize(
    ("field", "published", "ours"),
    [
        ("tasks", "Data To Text Generation", "Data-to-Text Generation"),
        ("human_criteria", "Relevance to Input", "Relevance"),
        ("human_criteria", "Factual Truth", "Factuality"),
        ("metrics", "PPL", "Perplexity"),
    ],
)
def test_a_term_has_one_name_unless_the_study_is_alone(mixed, field, published, ours):
    alone, together = (mixed.select(collection=c).counts(field) for c in ("study", None))
    assert published not in together
    assert together[ours] > alone[published]
    for name in (published, ours):
        assert len(mixed.select(where=f"{field}={name}")) == together[ours]


@pytest.mark.parametrize(
    ("name", "field"), [("task", "tasks"), ("metric", "metrics"), ("criterion", "human_criteria")]
)
def test_a_wider_filter_never_finds_fewer_papers(mixed, name, field):
    for collection in ("study", "starter"):
        for term in mixed.select(collection=collection).commonest(field)[:240:6]:
            narrow = mixed.select(collection=collection, **{name: term})
            assert len(mixed.select(**{name: term})) >= len(narrow), term


def test_papers_that_only_an_import_lists_are_named_as_such(mixed):
    selection = mixed.select(metric="MRR")
    extra = len(selection) - len(selection.having("metrics", "MRR"))
    assert selection.kept_by_imports() == {"study": extra}
    assert f"study ({extra})" in shown(run_page(mixed.directory, "Papers", metric="MRR"))


def test_the_study_alone_gives_its_published_figures(mixed):
    study = mixed.select(collection="study")
    assert figures.totals(study).n_yes.tolist() == [3172, 679, 1772]
    assert study.counts("metrics")[["Perplexity", "PPL"]].tolist() == [245, 25]
    assert study.counts("tasks")["Data To Text Generation"] == 101


def test_only_the_chosen_criterions_values_are_drawn(mixed):
    def drawn(selection, **more):
        return figures.judge_agreement(selection, **more).table.query("kind == 'value'")

    assert set(drawn(mixed.select(criterion="fluency")).criterion) == {"Fluency"}
    assert set(drawn(mixed.select(), criteria=["coherent"]).criterion) == {"Coherence"}
    assert set(drawn(mixed.select(judge_model="GPT-4")).judge_model) == {"GPT-4"}
    text = shown(run_page(mixed.directory, "Judges", of="Vividness"))
    assert "No value for Vividness was found" in text


def test_sparse_groups_are_pooled(mixed):
    pooled, grouped = (
        figures.judge_agreement(mixed.select(), by=by).table.query("kind == 'summary'")
        for by in ("statistic", "criterion")
    )
    assert pooled.statistic.is_unique
    assert grouped[grouped.n_papers < figures.LEAST_PAPERS].statistic.is_unique
    assert grouped.n_values.sum() == pooled.n_values.sum()


def test_a_chart_gives_the_accuracy_of_the_readers_that_it_counts(mixed):
    table = accuracy.measured(mixed.select(), ["human_methods"])
    assert table.reader.tolist() == ["starter", "builtin"]
    text = shown(run_page(mixed.directory, "Trends", view="terms-by-year", field="human_methods"))
    assert f"builtin {table.f1[1]:.2f}" in text


def test_any_pair_shows_the_chosen_rows_strongest_link(mixed):
    for task in ("Image Captioning", "Text Simplification", "Grammatical Error Correction"):
        figure = figures.heatmap(mixed.select(), "tasks", "metrics", row_terms=[task])
        own = figure.sides[""].pairs.query("a == @task and lr > 1 and q < 0.05")
        assert {own.b[own.g2.idxmax()], own.b[own.lr.idxmax()]} <= set(figure.table.b)


def test_every_chosen_task_is_drawn(mixed):
    tasks = mixed.select().commonest("tasks", 10)
    assert set(figures.methods_by_task(mixed.select(task=tasks)).table.task) == set(tasks)


def test_findings_follow_the_selection(mixed):
    study = mixed.select(collection="study")
    assert findings.tasks_diverge(study).headline == "Tasks diverge"
    assert findings.tasks_diverge(study.but(year=2020)).headline == "Tasks do not clearly diverge"
    assert findings.old_metrics(study).headline == "Old metrics fade, but persist"
    assert "Of 679 papers with an LLM judge, 254 (37%)" in findings.judges_validated(study).sentence
    validated = findings.judges_validated(study.but(method="validated"))
    assert validated.headline == "Most judges are validated"
    assert "Too few" in findings.judges_validated(mixed.select(collection="my-papers")).sentence


def test_a_year_that_no_reader_recorded_is_no_zero(mixed):
    table = figures.distinct_terms(mixed.select()).table
    assert "2020" not in set(table.year[table.field == "datasets"])
    assert figures.volumes(mixed.select()).query("year == '2020'").datasets.isna().all()


def test_our_name_for_a_criterion_finds_the_studys(mixed):
    ours, theirs = (
        mixed.select(collection="study", criterion=c) for c in ("Factuality", "Factual Truth")
    )
    assert set(ours) >= set(theirs)
    assert len(mixed.select(search="Factual Truth")) >= len(theirs)
    assert "Factual Truth" not in set(mixed.judge_agreement().criterion)


def test_one_chosen_task_does_not_diverge_from_its_papers_other_tasks(mixed):
    assert "Too few" in findings.tasks_diverge(mixed.select(task="Machine Translation")).sentence


def test_a_field_without_a_measured_accuracy_says_so(mixed):
    app = run_page(mixed.directory, "Associations", view="any-pair", columns="outputs")
    assert "Not measured: outputs." in shown(app)
