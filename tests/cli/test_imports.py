import json

import pytest

import evalatlas
from extraction.schema import QUESTION_OF
from tests.support import EXAMPLES, paper, record, run_cli, write

CORPUS = {
    "venues": ["ACL"],
    "tasks": ["Machine Translation"],
    "metrics": ["PPL", "Perplexity"],
    "crits": [["Relevance to Input", "QI", "Relevance to Input"]],
    "models": ["gpt-4"],
    "datasets": ["WMT14 En-De"],
    "languages": ["German"],
    "genModels": ["mBART"],
    "methods": ["pairwise"],
    "papers": [
        [
            "2024.acl-long.1",
            0,
            2024,
            "On Tea",
            "",
            [0],
            [0, 1],
            [0],
            [0],
            [0],
            120,
            [0],
            [0],
            [0],
            [0],
        ]
    ],
    "validation": [["2024.acl-long.1", "Kripperndorf's α ", "Fluency ", 0.4, " GPT-4"]],
}


def answers(metrics):
    return {
        "answer_1": {
            "answer": "Yes",
            "quote": "We write haiku.",
            "tasks": ["Other:Haiku"],
            "outputs": "Poems",
        },
        "answer_2": {"answer": "Yes" if metrics else "No", "automatic_metrics": metrics},
        "answer_3": {"answer": "Yes", "models": ["GPT-4"], "criteria": ["fluency"]},
        "answer_4": {"answer": "Yes", "guideline": "Count the syllables", "criteria": ["fluency"]},
    }


def test_import_study_downloads_once_per_run_and_credits_its_origin(cli, atlas, site):
    site.responses["/corpus.json"] = [(200, CORPUS)]
    assert "1 imported" in cli("import", "study").out
    assert "0 imported, 1 already there" in cli("import", "study").out
    row = record(atlas, "2024.acl-long.1")
    assert row.reader == "study"
    assert row.metrics == ["Perplexity"]
    assert row.datasets == ["WMT14"]
    assert row.validates_judge
    assert atlas.judge_agreement().iloc[0, 1:5].tolist() == [
        "Krippendorff's α",
        "Fluency",
        "GPT-4",
        0.4,
    ]
    assert "Yang et al. 2026" in atlas.status()["collections"][0]["description"]
    cli("import", "study", "--keep-terms")
    assert record(atlas, "2024.acl-long.1").metrics == ["PPL", "Perplexity"]


def test_an_import_never_changes_another_collection(cli, atlas, tmp_path):
    cli("extract", write(tmp_path / "2024.acl-long.1.md", paper()))
    before = atlas.adoption(collection="my-papers")
    cli("import", write(tmp_path / "corpus.json", json.dumps(CORPUS)))
    assert atlas.adoption(collection="my-papers").equals(before)
    assert record(atlas, "2024.acl-long.1", collection="my-papers").reader == "builtin"
    assert record(atlas, "2024.acl-long.1", collection="study").reader == "study"


def test_the_studys_per_paper_files(cli, atlas, tmp_path):
    folder, name = tmp_path / "results", "2024.acl-long.1"
    for model, metrics in (("a", ["BLEU"]), ("b", ["TER"]), ("c", [])):
        write(folder / f"extracted-{model}" / f"{name}.json", json.dumps(answers(metrics)))
    cli("import", folder)
    row = record(atlas, name)
    assert row.reader == "study:vote"
    assert row.metrics == ["BLEU", "TER"]
    assert row.tasks == ["Haiku"]
    assert row.outputs == ["Poems"]
    assert not record(atlas, name, reader="study:c").uses_metrics
    assert atlas.evidence().quote.tolist() == ["We write haiku."]

    scores = [
        {"metric": "Pearson correlation", "value": v, "criterion": "fluency"}
        for v in ("62%", "high", None)
    ]
    validation = {
        "explicit_validation": {"answer": "Yes"},
        "human_eval_details": {
            "num_evaluators": 3,
            "evaluator_type": "crowdsourced",
            "inter_annotator_agreement": None,
        },
        "validation_setup": None,
        "validation_results": {"quantitative_scores": scores},
    }
    write(folder / "verified" / f"{name}_verified.json", json.dumps(answers(["chrF"])))
    write(folder / "more" / f"{name}_validation.json", json.dumps(validation))
    cli("import", folder)
    row = record(atlas, name)
    assert row.reader == "study:verified"
    assert row.metrics == ["chrF"]
    assert row.human_evaluators == 3
    assert row.human_evaluator_type == "crowd"
    assert atlas.judge_agreement().value.tolist() == [0.62]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_our_own_export_imports_without_loss(cli, atlas, examples, tmp_path, suffix):
    atlas.correct(examples["Tide"], "title", "=1+1")
    atlas.correct(examples["Tide"], "metrics", ["BLEU", 'a; "b"'])
    files = [tmp_path / f"{table}.{suffix}" for table in ("papers", "evidence")]
    for file in files:
        cli("export", file.stem, "-o", file)
    assert run_cli("import", *files, "--store", tmp_path / "other").code == 0
    other = evalatlas.open_store(tmp_path / "other")
    columns = ["paper_id", "title", "venue", "year", "status", "reader", *QUESTION_OF]
    assert other.papers()[columns].equals(atlas.papers()[columns])
    placed = [*atlas.evidence().columns[:6], "start", "end", "text_hash"]
    before, after = (sorted(map(repr, a.evidence()[placed].values)) for a in (atlas, other))
    assert before == after


def test_a_reimported_export_keeps_its_rank(cli, atlas, examples, tmp_path):
    def imported(reader):
        row = {"paper_id": examples["Tide"], "reader": reader, "uses_metrics": False}
        cli("import", write(tmp_path / f"{reader}.jsonl", json.dumps(row)))
        return record(atlas, examples["Tide"], collection="my-papers").uses_metrics

    assert imported("study")
    assert imported("builtin")
    assert not imported("verified")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", "{", "not valid JSON"),
        ("a.json", "[]", "found no results"),
        ("a.json", json.dumps({**CORPUS, "metrics": []}), "see paper 1"),
        ("a.csv", "paper_id,is_nlg\np1,yes\np2,perhaps\n", "row 3, column is_nlg"),
        ("a.csv", "paper_id,is_nlg\n../p,yes\n", "not a paper id"),
        ("a.jsonl", '{"year": 2020}', "column named paper_id"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_import_stores_nothing(cli, store, tmp_path, name, content, message):
    result = cli("import", write(tmp_path / name, content))
    assert result.code == 2
    assert message in result.err
    assert not store.exists()


def test_papers_cannot_be_added_to_an_imported_collection(cli, tmp_path):
    cli("import", write(tmp_path / "corpus.json", json.dumps(CORPUS)))
    assert (
        "holds imported results" in cli("extract", EXAMPLES / "papers", "--collection", "study").err
    )


def test_the_studys_working_files_do_not_replace_its_final_results(cli, atlas, tmp_path):
    cli("import", write(tmp_path / "corpus.json", json.dumps(CORPUS)))
    cli("import", write(tmp_path / "extracted-a" / "2024.acl-long.1.json", json.dumps(answers([]))))
    assert record(atlas, "2024.acl-long.1").reader == "study"


def test_a_file_joins_the_imported_paper_that_has_its_title(cli, atlas, tmp_path):
    name = "Kettles and Other Appliances"
    row = {"paper_id": "P19-1001", "title": f"Summaries of {name}", "is_nlg": True}
    cli("import", write(tmp_path / "a.jsonl", json.dumps(row)))
    cli("extract", write(tmp_path / "mine.md", paper(name)))
    assert atlas.papers()[["paper_id", "reader"]].to_numpy().tolist() == [["P19-1001", "builtin"]]


def test_a_total_under_an_export_is_not_taken_for_a_paper(cli, tmp_path):
    file = write(tmp_path / "a.csv", "paper_id,is_nlg,human_items\np1,yes,\nTotal,,140\n")
    assert "row 3, has no answer or title for 'Total'" in cli("import", file).err


def test_the_studys_copies_are_neither_papers_nor_voters(cli, atlas, tmp_path):
    folder, name = tmp_path / "results", "2024.acl-long.1"
    for model, metrics in (("a", []), ("b", []), ("c", ["BLEU"])):
        write(folder / f"extracted-{model}" / f"{name}.json", json.dumps(answers(metrics)))
    write(folder / "merged" / f"{name}.json", json.dumps(answers(["BLEU"])))
    copy = {"explicit_validation": {"answer": "Yes"}}
    write(folder / "more" / f"{name}_validation_normalized.json", json.dumps(copy))
    assert cli("import", folder).code == 0
    assert atlas.papers().paper_id.tolist() == [name]
    assert not record(atlas, name).uses_metrics
    assert len(atlas.status()["readers"]) == 4


def test_a_corpus_with_only_the_low_flags_is_not_all_no(cli, atlas, tmp_path):
    (row,) = CORPUS["papers"]
    earlier = CORPUS | {"papers": [[*row[:10], 1 | 4, *row[11:]]], "validation": []}
    assert (
        "lacks the study's own answers"
        in cli("import", write(tmp_path / "corpus.json", json.dumps(earlier))).err
    )
    imported = record(atlas, row[0])
    assert imported.uses_metrics
    assert not imported.uses_llm_judge
    assert imported.uses_human_eval
