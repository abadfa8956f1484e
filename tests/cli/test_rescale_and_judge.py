"""Rescaling and judging: recorded results, the checks, and a model that fails."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.workbench.error_spans import Error, checked, find, score
from backend.workbench.judging import parse_report
from backend.workbench.rescaling import parse_reply, violations
from tests.support import write

OUTPUT = "The distinct cat  isn’t on the mat."
REFERENCE = "The cat is not on the red mat."


def frame(result):
    return pd.read_json(io.StringIO(result.out), lines=True)


def test_the_recorded_replies_give_the_recorded_scores_and_agreement(cli, shared):
    path = shared / "methods" / "ebr" / "ebr_annotations.csv.gz"
    result = cli("rescale", path, "--recorded=llm_raw", "--format=jsonl")
    ours = frame(result)
    assert ours.ebr_score.tolist() == pd.read_csv(path).ebr_score.tolist()
    assert "0.330   0.379" in result.err
    assert "(28)" in result.err


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("100", 100), ("Score: 20. It has 3 gaps", 20), ("**Score:** 72,5", 72.5), ("70.0", 70),
        ("9.5E+01", 95),
        ("Score: \nSentence 1: 100", None), ("120", None), ("1000", None), ("-5", None), ("", None),
    ],
)  # fmt: skip
def test_a_reply_counts_only_if_it_opens_with_a_score(reply, value):
    assert np.isnan(parse_reply(reply)) if value is None else parse_reply(reply) == value


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5)), min_size=1, max_size=12))
def test_violations_are_counted_as_by_every_pair(rows):
    pairs = [(a, b) for a in rows for b in rows if a[0] > b[0]]
    scored = pd.DataFrame(rows, columns=["static_score", "ebr_score"])
    assert violations(scored) == (sum(a[1] < b[1] for a, b in pairs), len(pairs))


def test_rescaling_marks_fallbacks_resumes_and_retries(cli, faulty_ollama, tmp_path):
    rows = "1,Good,{{ fine }},correct\n2,good,=1+1,\n3,poor,garbled,\n4,poor,,\n5,poor,dies,\n"
    path = write(tmp_path / "a.csv", f"item_id,label,explanation,correctness\n{rows}")
    command = ("rescale", path, "--model=a", "--rubric", write(tmp_path / "r.txt", "Be {fair}."))
    assert "row 2, column label: give each label a static score" in cli(*command).err
    # One call at a time, or the server's death would also end calls that are under way.
    command += ("--static=good=100", "--static=Poor=20", "--format=jsonl", "--workers=1")
    faults = {"garbled": faulty_ollama.says({"score": 140}), "dies": (None, b"")}

    def fault(request):
        if "score" in request["format"]["properties"]:
            asked = request["messages"][1]["content"]
            return next(
                (r for w, r in faults.items() if w in asked), faulty_ollama.says({"score": 55})
            )
        return None

    faulty_ollama.fault = fault
    assert "the same command resumes" in cli(*command).err
    del faults["dies"]
    faulty_ollama.requests.clear()
    result = cli(*command)
    assert result.code == 1
    assert "row 4: the answer does not fit" in result.err
    assert frame(result)[["ebr_score", "ebr_source"]].to_numpy().tolist() == [
        [100, "rule"], [55, "model"], [20, "fallback"], [20, "fallback"], [55, "model"],
    ]  # fmt: skip
    (_, asked) = faulty_ollama.requests
    assert "Be {fair}." in asked["messages"][0]["content"]
    faults.clear()
    assert cli(*command).code == 1
    assert cli(*command, "--retry-failed").code == 0


def error(location, explanation="It is wrong.", kind="meaning", severity="minor"):
    return Error(kind, severity, location, explanation, (location,))


@pytest.mark.parametrize(
    ("found", "problem", "marked"),
    [
        (error("CAT isn't"), None, "cat  isn’t"),
        (error("distinct ... mat,"), None, "distinct cat  isn’t on the mat"),
        (error("tin"), "location_absent", None),
        (error("red"), "location_absent", None),
        (error("red", kind="omission"), None, None),
        (error("blue", kind="omission"), "location_absent", None),
        (error("cat", 'It says "dog".'), "phrase_absent", "cat"),
        (error("cat", 'It lacks "red", and it should say "kitten".'), None, "cat"),
    ],
)
def test_a_check(found, problem, marked):
    (result,) = checked([found], OUTPUT, REFERENCE, "")
    assert result.problem == problem
    assert (result.span and OUTPUT[slice(*result.span)]) == (marked)


def test_a_repeat_counts_once_and_a_copy_of_the_reference_costs_nothing():
    errors = [error("the mat"), error("The mat", severity="major"), error("cat")]
    assert [e.problem for e in checked(errors, OUTPUT, REFERENCE, "")] == ["repeated", None, None]
    assert score(errors) == -7
    assert [e.counts for e in checked(errors, OUTPUT, OUTPUT, "")] == [False] * 3


@given(
    st.lists(st.text(min_size=1).filter(str.isalnum), min_size=1, max_size=6), st.text(), st.data()
)
def test_any_words_of_a_text_are_found_in_it_and_no_phrase_raises(words, phrase, data):
    text, start = " ".join(words), data.draw(st.integers(0, len(words) - 1))
    span = find(" ".join(words[start:]), text)
    assert text[slice(*span)].lower() == " ".join(words[start:]).lower()
    assert find(phrase, text) is None or 0 <= find(phrase, text)[1] <= len(text)


def test_a_report_is_read_by_its_entries():
    report = (
        "Your Translation contains 3 errors:\r\nError type 1: Style\r\nMajor/minor: Minor\r\n"
        'Error location 1: “a” instead of "b"\r\nError explanation 1: Why.\r\n'
        "Error type 2: Omission\r\nMajor/minor: Major\r\nError location 2: At the end"
    )
    assert [(e.severity, e.phrases, e.explanation) for e in parse_report(report)] == [
        ("minor", ("a", "b"), "Why."), ("major", (), ""),
    ]  # fmt: skip
    assert [parse_report(t) for t in ("Your Translation contains no error.", "", "Hm")] == [
        [],
        None,
        None,
    ]


@pytest.mark.slow
def test_the_real_reports_give_the_real_scores(cli, shared):
    path = shared / "methods" / "mqm" / "wmt22_zhen_instructscore.csv.gz"
    result = cli("judge", path, "--format=jsonl")
    ours = frame(result)
    assert len(ours) == 26_250
    assert ours.metric_judge_raw.equals(ours.metric_instructscore)
    assert "judge, before the checks  0.403" in result.err
    assert set(ours.metric_judge[ours.output == ours.reference].dropna()) == {0}
    assert ours.metric_judge[ours.report.isna()].isna().all()


def test_a_failed_call_is_no_perfect_score(cli, faulty_ollama, tmp_path):
    found = {"wrong_words": "dog", "explanation": "A cat.", "type": "meaning", "severity": "major"}
    answers = {"A dog": {"errors": [found, found]}, "A cat": {"errors": []}, "A rat": "{"}
    rows = "".join(f"{n},{output},A cat\n" for n, output in enumerate(answers))
    faulty_ollama.fault = lambda request: next(
        (
            faulty_ollama.says(a)
            for o, a in answers.items()
            if f'Output: "{o}' in str(request["messages"])
        ),
        None,
    )
    result = cli(
        "judge",
        write(tmp_path / "a.csv", f"item_id,output,reference\n{rows}"),
        "--model=a",
        "--format=jsonl",
    )
    ours = [json.loads(line) for line in result.out.splitlines()]
    assert [(row["metric_judge_raw"], row["metric_judge"]) for row in ours] == [
        (-10, -5),
        (0, 0),
        (None, None),
    ]
    assert result.code == 1
    assert "not the authors' fine-tuned" in " ".join(result.err.split())


def test_a_word_can_be_wrong_twice():
    errors = checked([error("cat")] * 3, "A cat and a cat", "A dog and a dog", "")
    assert [(e.span[0], e.counts) for e in errors] == [(2, True), (12, True), (12, False)]


def test_a_result_keeps_the_users_columns_and_reads_back_the_same(cli, tmp_path):
    table = "item_id,output,report,metric_judge,human_a\n1,A,It contains no error.,7,?\n"
    result = cli("judge", write(tmp_path / "a.csv", table), "--format=jsonl")
    assert frame(result)[["metric_judge_earlier", "metric_judge"]].iloc[0].tolist() == [7, 0]
    path = write(tmp_path / "b.csv", "item_id,label,ebr_score\n1,3,?\n2,5,90\n")
    assert "take 3 as 0 and 5 as 100" in cli("rescale", path).err
    first = cli("rescale", path, "--static=3=50", "--static=5=100", "--format=csv").out
    assert cli("rescale", write(path, first), "--format=csv").out == first
