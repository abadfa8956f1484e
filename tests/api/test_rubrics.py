"""Rubrics: the file, a model's answers, people's sheets, the datasheet and revision."""

import io
import json
import re
from itertools import combinations

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from backend.workbench.calls import log_odds
from backend.workbench.rubrics.units import sentences
from evalatlas import File, UsageError, datasheets, plots, rubrics, workbench
from extraction.readers.model.client import Token
from tests.servers import prompt_of
from tests.support import write

RUBRIC = """
name = "Mixed"
total = "sum"

[criteria.Polite]
definition = "Is it “polite”?"
answer = "Yes/No"
reason = "why."

[criteria.clear]
definition = "How clear is it?"
unit = "sentence"
answer = "scale"
scale = [1, 3]
aggregate = "min"

[criteria.better]
definition = "Which is better?"
unit = "pair"
answer = "labels"

[criteria.faults]
definition = "What is wrong?"
answer = "spans"
labels = ["style", "fact"]
scores = { major = -3, minor = -1 }
"""
MIXED = File("mixed.toml", RUBRIC.encode())
OUTPUTS = pd.DataFrame(
    [
        (f"i{n}", system, f"Ask {n}", text)
        for n in range(4)
        for system, text in {
            "kind": f"Thanks, Mr. Oak. It is {n}.",
            "rude": f"Go away {n}. Mumble.",
        }.items()
    ],
    columns=["item_id", "system", "source", "output"],
)


@pytest.fixture
def model(faulty_ollama, store):
    """Makes the server answer by a function of the prompt and the schema, and gives the options."""

    def answering(answer):
        def fault(request):
            is_probe = "word" in request["format"]["properties"]
            return not is_probe and faulty_ollama.says(
                answer(prompt_of(request), request["format"])
            )

        faulty_ollama.fault = fault
        return {"model": "a", "store": store}

    return answering


def sensible(prompt, _):
    if "polite" in prompt:
        return {"answer": "yes" if "Thanks" in prompt else "no", "reason": "So it is."}
    if "clear" in prompt:
        return {"answer": 1 if 'judge: "Mumble' in prompt else 3}
    if "better" in prompt:
        return {"answer": "first" if 'First output: "Thanks' in prompt else "second"}
    found = {"explanation": "Rude.", "type": "style", "severity": "major"}
    return {"errors": [found | {"wrong_words": "go away"}]}


def anything(_, schema):
    """A valid answer to any form."""
    keys = schema["properties"]
    if "errors" in keys:
        return {"errors": []}
    return {name: own.get("enum", ["Words."])[-1] for name, own in keys.items()}


def test_each_unit_and_answer_adds_up(model):
    judged = workbench.judge(OUTPUTS, rubric=MIXED, **model(sensible))
    scores = judged.table.set_index("system")[list(judged.scores.values())]
    assert list(judged.scores) == ["total", "polite", "clear", "better", "faults"]
    # The kind output does not say "go away", so that error is disproved.
    assert scores.loc["kind"].drop_duplicates().to_numpy().tolist() == [[5, 1, 3, 1, 0]]
    assert scores.loc["rude"].drop_duplicates().to_numpy().tolist() == [[-2, 0, 1, 0, -3]]
    answers = judged.answers.query("parent_id == 'i0'")
    assert answers.sentence.dropna().tolist() == [
        "Thanks, Mr. Oak.",
        "It is 0.",
        "Go away 0.",
        "Mumble.",
    ]
    assert answers[["judge_better_ab", "judge_better_ba"]].dropna().to_numpy().tolist() == [
        ["a", "a"]
    ]
    assert judged.answers.item_id.is_unique
    assert [drawing.name for drawing in plots.of_outcome(judged)] == ["scores"]


def test_a_judge_that_always_picks_the_first_ties_and_is_found_out(model):
    pairs = pd.DataFrame({"item_id": range(40), "output_a": "Long and good", "output_b": "Bad"})
    pairs["human_winner"] = ["a", "b"] * 20
    judged = workbench.judge(pairs, rubric="preference", **model(lambda *_: {"answer": "first"}))
    assert set(judged.table.metric_judge_winner) == {"tie"}
    found = workbench.validate(
        judged.table.assign(human_winner=["a", "b", "tie", "a"] * 10), resamples=0
    )
    figures = found.table.set_index("statistic").value
    assert figures[["Same in both orders", "Picks the first shown"]].tolist() == [0, 1]
    assert found.verdicts.verdict.tolist() == ["no"]


def test_a_failed_sentence_leaves_the_mean_and_is_retried(model, faulty_ollama):
    def answer(prompt, _):
        if 'judge: "Mumble' in prompt:
            return {"answer": "no such label"}
        return {"answer": "salience" if 'judge: "It is' in prompt else "clear", "reason": ""}

    judged = workbench.judge(OUTPUTS[:2], rubric="booookscore", **model(answer))
    assert judged.table.metric_judge_coherence.tolist() == [0.5, 1]
    assert judged.failures[0].startswith("row 2, sentence 2, coherence: ")
    faulty_ollama.requests.clear()
    again = workbench.judge(OUTPUTS[:2], rubric="booookscore", retry_failed=True, **model(anything))
    assert again.table.metric_judge_coherence.tolist() == [0.5, 0.5]
    assert len([request for request in faulty_ollama.requests if prompt_of(request)]) == 1


def test_an_output_is_asked_about_once_and_a_blank_one_never(model, faulty_ollama):
    rows = pd.concat(OUTPUTS[:2].assign(annotator=name) for name in "pq").reset_index(drop=True)
    rows.loc[4] = ["i0", "lost", "Ask 0", None, "p"]
    judged = workbench.judge(
        rows, rubric=MIXED, criteria="better", name="Big One", **model(sensible)
    )
    assert set(judged.table.rubric_signature) == {rubrics.load(MIXED).signature}
    assert judged.table.metric_big_one_better.fillna(-1).tolist() == [1, 0, 1, 0, -1]
    assert len([request for request in faulty_ollama.requests if prompt_of(request)]) == 2


@pytest.mark.parametrize("preset", rubrics.PRESETS)
def test_a_preset_is_credited_and_runs_on_its_example(cli, model, preset, tmp_path):
    assert re.search(r"et al\. \d{4}, arXiv", rubrics.load(preset).credit)
    model(anything)
    result = cli("judge", "--example", "--rubric", preset, "--model=a", "--limit=6", "--format=csv")
    assert result.code == 0, result.err
    assert pd.read_csv(io.StringIO(result.out)).filter(like="metric_judge").notna().all(axis=None)
    assert "answer" in pd.read_csv(io.StringIO(cli("sample", "--example", "--rubric", preset).out))
    assert cli("rubric", preset, "-o", tmp_path / "own.toml").code == 0
    assert rubrics.load(tmp_path / "own.toml") == rubrics.load(preset)
    assert "exists" in cli("rubric", preset, "-o", tmp_path / "own.toml").err
    sheet = datasheets.new(rubric=preset)
    assert [problem for problem in sheet.problems() if problem.level == "error"] == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "definition",
            "defintion",
            "criteria.Polite.defintion: there is no such key; did you mean definition",
        ),
        ("[criteria.clear]", "[clear]", "A criterion starts with [criteria.NAME]"),
        ("scale = [1, 3]", "scale = [3, 1]", "criteria.clear: a scale goes from low to high"),
        ("scale = [1, 3]", "", "goes with its two ends"),
        ('aggregate = "min"', 'total = "sum"', "belongs at the top of the file"),
        ('unit = "pair"', "", "better needs its labels"),
        ('unit = "pair"', 'labels = ["x", "y"]', "a total needs scores for the labels of better"),
        ('unit = "pair"', 'unit = "pair"\nlabels = ["x", "y"]', "first and second"),
        ('"fact"', '"Style"', "differ in more than letter case"),
        ('"fact"', '"N/A"', "takes the label N/A for a blank cell"),
        ("major = -3", "grave = -3", "a number for each of: major, minor"),
        ("major = -3", "major = nan", "finite"),
        ("[criteria.clear]", "[criteria.POLITE]", "names must differ"),
        ('"Mixed"', "Mixed", "is not TOML"),
        ('"Mixed"', '"Mixed"' + " " * 100_000, "over the limit"),
    ],
    ids=range(15),
)
def test_a_bad_rubric_is_refused_with_its_place(old, new, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        rubrics.load(File("r.toml", RUBRIC.replace(old, new).encode()))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_rubric_as_people_save_it_is_the_same(encoding):
    saved = File("r.toml", RUBRIC.replace("\n", "\r\n").encode(encoding))
    assert rubrics.load(saved).signature == rubrics.load(MIXED).signature


def test_too_many_pairs_are_refused_before_they_are_made():
    rows = pd.DataFrame({"item_id": 1, "output": map(str, range(5000))})
    with pytest.raises(UsageError, match="12,497,500 questions"):
        workbench.sample(rows, rubric="preference")


@given(st.text("aB1 .?\n”。Mr", max_size=40))
def test_splitting_into_sentences_loses_no_letter(text):
    assert re.findall(r"\w", "".join(sentences(text))) == re.findall(r"\w", text)


def test_sentences_are_nearly_those_of_booookscores_data(shared):
    folder = shared / "methods" / "coherence"
    ours = {s for text in pd.read_csv(folder / "summaries.csv.gz").output for s in sentences(text)}
    theirs = pd.read_csv(folder / "sentences.csv.gz").output.str.split().str.join(" ")
    assert theirs.isin(ours).mean() > 0.98


def test_the_first_probe_takes_any_labels(model):
    rows = pd.DataFrame(
        {"item_id": range(4), "word": "bank", "output": ["Mud", "Reeds", "Loan", "Cash"]}
    )
    rows["human_label"] = ["River", "river", "Money", "Money"]
    options = model(lambda prompt, _: {"answer": "Money" if "Loan" in prompt else "River"})
    judged = workbench.judge(rows, rubric="just-label", **options)
    counts = judged.confusion["label"].set_index(["label", "answer"]).n
    assert counts.tolist() == [1, 1, 0, 2]
    assert re.search(r"All +4 +0.750 +0.500 +0.750", str(judged))


def test_the_second_probe_draws_even_pairs_and_scores_them_by_probability(faulty_ollama, store):
    example = pd.read_csv(rubrics.example("just-pairs"))

    def fault(request):
        labels = [
            row.human_label for row in example.itertuples() if row.output in prompt_of(request)
        ]
        if not labels:
            return None
        status, reply = faulty_ollama.says({"answer": "no"})
        yes = -3 + (labels[0] == labels[1]) + len(prompt_of(request)) % 4 / 2
        listed = [{"token": "no", "logprob": -0.1}, {"token": "Yes", "logprob": yes}]
        return status, reply | {
            "logprobs": [{"token": '{"answer": "'}, {"token": "no", "top_logprobs": listed}]
        }

    faulty_ollama.fault = fault
    judged = workbench.judge(example, rubric="just-pairs", model="a", store=store, limit=42)
    pairs = judged.pairs["same"]
    assert set(pairs.groupby(["label_a", "label_b"]).size()) == {2}
    assert (pairs.item_a < pairs.item_b).all()
    auc = roc_auc_score(pairs.label_a == pairs.label_b, pairs.score)
    assert re.search(rf"All +12 +30 +{auc:.2f} \[", str(judged))
    assert re.search("Without the controls +8 +12", str(judged))
    assert "log P(yes)" in str(judged)
    assert plots.of_outcome(judged)[0].image().startswith(b"<svg")


def test_pairs_that_share_texts_are_validated_by_resampling_the_texts():
    """The judge is wrong on every pair with one of four texts, so the texts are the sample."""
    pairs = pd.DataFrame(combinations(range(20), 2), columns=["item_a", "item_b"])
    is_same = pairs.item_a % 2 == pairs.item_b % 2
    pairs = pairs.assign(
        item_id=pairs.index, human_same=is_same, metric_same=is_same ^ (pairs.item_a < 4)
    )

    def width(table):
        found = workbench.validate(table, resamples=200)
        kappa = found.table.set_index("statistic").loc["Cohen's κ"]
        return kappa.high - kappa.low, found.paragraph

    by_text, paragraph = width(pairs.assign(rubric_signature="Probe"))
    assert by_text > 3 * width(pairs)[0]
    assert "resamples of the texts that the pairs are made of" in paragraph


def test_pairs_that_share_no_text_get_the_intervals_of_independent_items():
    chance, rows = np.random.default_rng(0), np.arange(300)
    pairs = pd.DataFrame({"item_id": rows, "item_a": rows, "item_b": rows + 300})
    pairs["human_x"] = chance.normal(size=300)
    pairs["metric_x"] = pairs.human_x + chance.normal(size=300)
    widths = [
        workbench.validate(table, resamples=400).table.eval("high - low")[0]
        for table in (pairs, pairs.assign(rubric_signature="Probe"))
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.3)


def test_ids_and_labels_that_look_like_one_number_stay_apart(model):
    rows = OUTPUTS[:4].assign(item_id=["3.1", "3.10", "4", "5"], human_label=["1.1", "1.10"] * 2)
    judged = workbench.judge(rows.drop(columns="source"), rubric="just-pairs", **model(anything))
    assert len(judged.pairs["same"]) == 6
    assert set(judged.pairs["same"].label_b) == {"1.1", "1.10"}
    rows = rows.assign(section=rows.item_id, item_id=range(4))
    table = workbench.judge(rows, rubric="qsalience", **model(anything)).table
    assert table.section.tolist() == ["3.1", "3.10", "4", "5"]


def test_drawn_pairs_can_be_asked_which_is_better(model):
    options = model(anything)
    pairs = workbench.judge(rubrics.example("just-pairs"), rubric="just-pairs", limit=4, **options)
    judged = workbench.judge(pairs.table, rubric="preference", **options)
    assert judged.table.metric_judge_winner.tolist() == ["tie"] * 4


def test_a_matrix_is_shaded_over_the_whole_scale(model):
    text = 'pairs = "any"\nlabelled_by = "system"\n[criteria.alike]\ndefinition = "Alike?"\n'
    rubric = File("r.toml", f'{text}unit = "pair"\nanswer = "scale"\nscale = [1, 5]'.encode())
    options = model(lambda prompt, _: {"answer": 4 if "Go away" in prompt else 3})
    judged = workbench.judge(OUTPUTS.drop(columns="source"), rubric=rubric, **options)
    (drawing,) = plots.of_outcome(judged)
    assert set(drawing.panels["Mean of each two labels"].rows.share) == {0.5, 0.75}


def test_the_chart_of_scores_counts_outputs_and_says_if_it_leaves_systems_out(model):
    options = {"rubric": "booookscore", **model(anything)}
    by_sentence = workbench.judge(workbench.judge(OUTPUTS, **options).answers, **options)
    dots = plots.of_outcome(by_sentence)[0].panels["coherence"].rows
    assert dots.name.tolist() == ["kind (n = 4)", "rude (n = 4)"]
    many = pd.DataFrame({"item_id": 1, "system": range(41), "output": "Hello."})
    assert "first 40 systems" in plots.of_outcome(workbench.judge(many, **options))[0].caption


def test_a_criterion_of_a_rubric_with_open_labels_has_the_signature_of_the_whole(model):
    text = rubrics.text("just-label") + '[criteria.odd]\ndefinition = "Odd?"\nanswer = "yes/no"\n'
    rubric, options = File("r.toml", text.encode()), model(anything)
    table = OUTPUTS.assign(human_label=OUTPUTS.system)
    for name in ("label", "odd"):
        table = workbench.judge(table, rubric=rubric, criteria=name, **options).table
    assert table.filter(like="signature").drop_duplicates().to_numpy().tolist() == [
        [rubrics.load(rubric).signature]
    ]


def test_log_odds_are_read_at_the_answer_over_each_spelling():
    listed = [("Yes", np.log(0.5)), ("yes", np.log(0.1)), (" no", np.log(0.2)), ("x", np.log(0.01))]
    opening = [Token("No", [("No", 0)]), Token(', then. {"answer": "', [])]
    assert log_odds([*opening, Token("yes", listed)]) == pytest.approx(np.log(3), abs=1e-4)
    assert log_odds([*opening, Token("yes", listed[::3])]) == pytest.approx(np.log(50), abs=1e-4)
    assert log_odds([]) is None


def filled(sheet, name):
    def answer(row):
        if row.criterion == "better":
            return "First" if row.first.startswith("Thanks") else "second."
        is_kind = row.output.startswith("Thanks")
        return {
            "polite": "TRUE" if is_kind else "n",
            "clear": "1,0" if row.sentence == "Mumble." else "3",
            "faults": "None" if is_kind else "Major style: “go away”; minor: mumble",
        }[row.criterion]

    return sheet.assign(
        answer=[*map(answer, sheet.itertuples())], annotator=[name] + [None] * (len(sheet) - 1)
    )


def test_people_answer_the_same_questions_in_rounds_and_the_judge_is_validated(model):
    judged = workbench.judge(OUTPUTS, rubric=MIXED, **model(sensible)).table
    sheets = []
    while (outcome := workbench.sample(judged, sheets, rubric=MIXED, size=4, rounds=2)).round:
        assert not re.search("kind|rude|metric_", outcome.table.to_csv())
        sheets += [filled(outcome.table, name) for name in ("Ada", "Bo")]
    assert len(sheets) == 4
    assert pd.concat(sheets)["first"].dropna().str.startswith("Thanks").nunique() == 2
    rated = outcome.table
    assert rated.annotator.tolist() == ["Ada", "Bo"] * 8
    for name in ("polite", "clear", "better"):
        assert rated[f"human_{name}"].tolist() == rated[f"metric_judge_{name}"].tolist()
    assert set(rated.human_faults) == {0, -4}
    assert len(workbench.validate(rated, resamples=0).verdicts) == 5

    # Single sentences and pairs can be judged and validated too.
    single = workbench.judge(outcome.answers, rubric=MIXED, **model(sensible)).table
    found = workbench.validate(single, resamples=0).table.query("level == 'output'")
    agreement = found.query("statistic == 'Agreement'").set_index("human")
    assert agreement.loc[["human_clear", "human_better"], ["value", "n"]].to_numpy().tolist() == [
        [1, 32],
        [1, 8],
    ]


@pytest.mark.parametrize(
    ("criterion", "answer", "message"),
    [
        ("clear", "4", "“4” is no answer. A whole number from 1 to 3"),
        ("faults", "minor: banana", "“banana” is not in the text"),
        ("faults", "minor tone: it", "“tone” is no type"),
        ("faults", "it is bad", "is no error"),
    ],
)
def test_a_bad_answer_is_refused_with_its_place(criterion, answer, message):
    sheet = workbench.sample(OUTPUTS, rubric=MIXED, criteria=criterion).table.assign(answer=answer)
    with pytest.raises(UsageError, match=f"row 1, column answer: .*{message}"):
        workbench.sample(OUTPUTS, sheet, rubric=MIXED, criteria=criterion)


def test_gaps_come_back_and_a_changed_answer_is_noticed(cli, tmp_path):
    options = {"rubric": MIXED, "size": 1}
    sheet = filled(workbench.sample(OUTPUTS, **options).table, "Ada")
    partial = sheet.assign(answer=["skip", None, *sheet.answer[2:]])
    assert workbench.sample(OUTPUTS, partial, **options).table.row_id.tolist() == [sheet.row_id[1]]
    done = workbench.sample(OUTPUTS, [sheet, partial.assign(annotator="Bo")], **options)
    assert "Blank answers in the DataFrame, which others gave: 1." in done.notes
    with pytest.raises(UsageError, match="Ada has another answer"):
        workbench.sample(OUTPUTS, [sheet, sheet.replace({"answer": {"3": "2"}})], **options)
    files = (
        write(tmp_path / "a.csv", OUTPUTS.to_csv(index=False)),
        "--rubric",
        write(tmp_path / "r.toml", RUBRIC),
    )
    rated = write(tmp_path / "rated.csv", sheet.to_csv(index=False))
    assert "may hold ratings" in cli("sample", *files, "-o", rated).err
    assert "is the input" in cli("sample", *files, "--format=csv", "-o", files[2]).err


def test_a_rubric_prefills_a_datasheet(cli, tmp_path):
    result = cli("heds", "new", "--rubric", write(tmp_path / "r.toml", RUBRIC))
    sheet = datasheets.load(File("sheet.json", result.raw))
    assert sheet.criteria == ["polite", "clear", "better", "faults"]

    def answer(number, criterion):
        question = datasheets.QUESTIONS[number]
        return question.lines(sheet.answer(question, criterion))

    assert answer("4.2.2", "better") == ["Relative"]
    assert answer("4.3.3", "clear") + answer("4.3.4", "clear") == ["3", "1 to 3"]
    assert "lowest of those of its sentences" in answer("4.3.9", "clear")[0]
    assert answer("4.3.8", "faults") == ["Evaluation through post-editing/annotation"]
    assert answer("4.2.1", "polite") == []


def appending(prompt, schema):
    if "rating" in schema["properties"]:
        return {"rating": 7, "reason": "They do."}
    draft = json.loads(found[1]) if (found := re.search("Draft: (.*)", prompt)) else "New"
    mark = "!" if "7 of 9" in prompt else "+"
    return {"text": "" if "dwelling" in prompt and "Go" in draft else draft + mark}


@pytest.mark.parametrize(
    ("options", "endings"),
    [
        ({}, ["", "+", "++", "+++"]),
        ({"appraise": True}, ["", "!", "!!", "!!!"]),
        ({"pipeline": "individual"}, ["", "+", "+", "+"]),
    ],
)
def test_revising_keeps_every_step(model, options, endings):
    rows = OUTPUTS[:2].assign(human_empathy=[5, 1])
    criteria = ["responsibility", "attention", "values", "empathy"]
    revision = workbench.revise(
        rows, rubric="resort", criteria=criteria, **options, **model(appending)
    )
    kind, rude = revision.table[:4], revision.table[4:]
    assert kind.output.tolist() == [rows.output[0] + ending for ending in endings]
    assert kind.human_empathy.notna().tolist() == [True, False, False, False]
    assert kind.is_final.sum() == (3 if "pipeline" in options else 1)
    assert rude.status.tolist() == ["original", "revised", "failed", "revised"]
    assert len(revision.failures) == 1
    assert "It is not counselling" in " ".join(str(revision).split())
    assert revision.table.system.is_unique
    assert plots.of_outcome(revision)[0].name == "lengths"


def test_a_post_without_a_reply_gets_a_first_draft(cli, model, tmp_path):
    model(appending)
    posts = write(tmp_path / "a.csv", "item_id,source\n1,I lost my hat.\n")
    steps = pd.read_csv(io.StringIO(cli("revise", posts, "--rubric=resort", "--model=a").out))
    assert steps.status.tolist() == ["written"] + ["revised"] * 5
    assert steps.output.iloc[-1] == "New++++++"


def test_a_revision_keeps_each_rating_hides_the_reference_and_can_be_revised(model, faulty_ollama):
    rows = pd.concat(OUTPUTS[:1].assign(annotator=n, human_x=1, report="Old") for n in "pq")
    options = {"rubric": "instructscore", **model(appending)}
    steps = workbench.revise(rows.assign(reference="Secret"), **options).table
    assert steps.annotator.fillna("").tolist() == ["p", "", "q"]
    assert steps.report.notna().tolist() == [True, False, True]
    assert "Secret" not in prompt_of(faulty_ollama.requests[-1])
    assert workbench.revise(steps[1:2], **options).table.columns.is_unique


def test_a_revision_keeps_the_earlier_rubric_and_model(model):
    rows = OUTPUTS[:1].assign(rubric_signature="Old (1)", reviser_model="old")
    steps = workbench.revise(rows, rubric="instructscore", **model(appending)).table
    assert set(steps.rubric_signature_earlier) == {"Old (1)"}
    assert set(steps.reviser_model_earlier) == {"old"}
    assert set(steps.reviser_model) == {"a"}


def test_a_sheet_of_another_wording_is_refused_and_a_person_may_fault_the_reference():
    rows, options = OUTPUTS[:1].assign(reference=OUTPUTS.output[0]), {"criteria": "faults"}
    sheet = workbench.sample(rows, rubric=MIXED, **options).table.assign(answer="major: Oak")
    assert workbench.sample(rows, sheet, rubric=MIXED, **options).table.human_faults.item() == -3
    reworded = File("r.toml", RUBRIC.replace("is wrong", "is odd").encode())
    with pytest.raises(UsageError, match="the rubric changed"):
        workbench.sample(rows, sheet, rubric=reworded, **options)


def test_a_pairs_outputs_are_never_shown_as_context():
    text = 'texts = { output_a = "A", output_b = "B", rubric = "Guide" }\n'
    text += rubrics.text("preference")
    rows = pd.DataFrame({"item_id": [1], "output_a": "x", "output_b": "y", "rubric": "Be fair"})
    rubric = File("r.toml", text.encode())
    sheet = workbench.sample(rows, rubric=rubric).table
    assert "output_a" not in sheet
    assert (
        workbench.sample(rows, sheet.assign(answer="tie"), rubric=rubric).table.rubric.item()
        == "Be fair"
    )


def test_a_sheets_questions_can_be_read_in_a_spreadsheet(cli, tmp_path):
    cli("sample", "--example", "--rubric=qsalience", "-o", tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    (question,) = (cell for cell in sheet[1] if cell.value == "question")
    assert sheet.column_dimensions[question.column_letter].width == 52
    assert sheet.cell(2, question.column).alignment.wrap_text
