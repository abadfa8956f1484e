"""Grounding a reply, merging parts, voting and a verifier's changes."""

import json

import pytest

from extraction.readers.ensemble import changes_between, merge_parts, uncertain_questions, vote
from extraction.readers.model.grounding import Grounding
from extraction.readers.model.passages import evidence_calls, full_calls
from extraction.readers.model.response_schema import response_schema
from extraction.schema import QUESTIONS, Answer, Evidence, Reading, Term
from tests.support import document, paper

QUOTE = (Evidence(quote="A quote.", start=0, end=8),)
FAILED = Answer(question="uses_metrics", status="failed", note="broken")
NO = Answer(question="uses_metrics", value="no")
SENTENCES = (
    "We report BLEURT and ROUGE-L.",
    "GPT-4 has a Spearman correlation of 0.62 with people, over 7.5 hours.",
    "The inter-annotator Spearman correlation is 0.8.",
    "We hired twelve raters.",
)


def yes(*metrics):
    terms = tuple(Term(field="metrics", value=name, evidence=QUOTE) for name in metrics)
    return Answer(question="uses_metrics", value="yes", evidence=QUOTE, terms=terms)


def voted(*answers):
    readings = [
        Reading(reader=name, kind="model", signature=name, text_hash="t", answers=(answer,))
        for name, answer in zip("abc", answers, strict=False)
    ]
    return vote(readings, ["uses_metrics"]).answer("uses_metrics")


def grounded(question, **details):
    parsed = document(" ".join(SENTENCES), "a.txt")
    return Grounding(parsed, range(4)).answer(
        question, {"answer": "yes", "sentences": [4], **details}
    )


def test_a_name_that_is_not_in_the_text_is_left_out_and_reported():
    answer = grounded("uses_metrics", metrics=["BLEU", "ROUGE", "GPT-4"])
    assert [(t.value, t.evidence[0].quote) for t in answer.terms] == [("ROUGE", SENTENCES[0])]
    assert answer.note == "Not borne out by the text: BLEU, GPT-4."


@pytest.mark.parametrize(
    ("value", "sentence", "kept"),
    [(0.62, 2, True), (0.63, 2, False), (0.62, 1, False), (7.5, 2, False), (0.8, 3, False)],
)
def test_a_value_must_be_in_its_sentence_in_range_and_about_the_judge(value, sentence, kept):
    about = {"criterion": "Wit", "judge_model": "GPT-4", "dataset": None, "level": None}
    item = {"statistic": "Spearman ρ", "value": value, "sentence": sentence, **about}
    terms = grounded("validates_judge", judge_agreement=[item]).terms
    wanted = {"statistic": "Spearman ρ", "value": 0.62, "judge_model": "GPT-4"}
    assert [json.loads(term.value) for term in terms] == [wanted] * kept


def test_a_count_may_be_written_in_words_but_must_be_there():
    answer = grounded(
        "uses_human_eval",
        human_evaluators={"value": 12, "sentence": 4},
        human_items={"value": 100, "sentence": 4},
    )
    assert [(term.field, term.value) for term in answer.terms] == [("human_evaluators", "12")]


def test_the_majority_wins_and_its_lists_are_merged():
    answer = voted(yes("BLEU-4"), NO, yes("bleu", "ROUGE"))
    assert answer.value == "yes"
    assert [t.value for t in answer.terms] == ["BLEU-4", "ROUGE"]
    assert answer.note == "a: yes; b: no; c: yes"
    assert voted(yes("BLEU"), NO, NO).terms == ()


def test_a_failed_reader_abstains_and_a_tie_says_so():
    assert voted(FAILED, FAILED, yes()).value == "yes"
    tie = voted(FAILED, NO, yes())
    assert tie.value == "no"
    assert "tie, settled for b" in tie.note
    assert "a: failed" in tie.note
    assert voted(FAILED, FAILED).status == "failed"


def test_a_no_needs_every_part_of_the_paper():
    assert merge_parts([NO, NO]).value == "no"
    assert merge_parts([NO, FAILED]).status == "failed"
    merged = merge_parts([yes("BLEU"), NO, FAILED, yes("TER")])
    assert [term.value for term in merged.terms] == ["BLEU", "TER"]
    assert "1 of 4 parts failed" in merged.note


def test_a_verifiers_changes_are_named():
    changes = changes_between(yes("bleu-4", "TER", "COMET"), yes("BLEU", "COMET", "chrF"))
    assert [(c.action, c.before, c.after) for c in changes] == [
        ("confirmed", "yes", "yes"),
        ("normalised", "bleu-4", "BLEU"),
        ("removed", "TER", None),
        ("confirmed", "COMET", "COMET"),
        ("added", None, "chrF"),
    ]
    assert next(changes_between(NO, yes())).action == "corrected"


def test_the_full_context_holds_every_sentence_once():
    parsed = document(paper())
    calls = full_calls(parsed, ["is_nlg"], 600)
    assert len(calls) > 2
    assert [n for call in calls for n in call.numbers] == list(range(len(parsed.sentences)))


def test_evidence_takes_two_calls_that_hold_the_telling_sentences():
    parsed = document(paper(experiments="We report BLEU. Three annotators rate the fluency."))
    first, second = (
        [parsed.quote(n) for n in c.numbers] for c in evidence_calls(parsed, list(QUESTIONS), None)
    )
    assert "We report BLEU." in first
    assert "Three annotators rate the fluency." in second
    assert len(first + second) < len(parsed.sentences) / 3


def test_a_longer_name_does_not_bear_out_a_shorter_one():
    parsed = document("We use GPT-4o and Self-BLEU on it.", "a.txt")
    reply = {
        "answer": "yes",
        "sentences": [1],
        "judge_models": ["GPT-4", "gpt-4o"],
        "metrics": ["BLEU"],
    }
    assert [t.value for t in Grounding(parsed, [0]).answer("uses_llm_judge", reply).terms] == [
        "gpt-4o"
    ]
    assert Grounding(parsed, [0]).answer("uses_metrics", reply).terms == ()


def test_a_verifier_has_room_for_every_drafted_item():
    names = [f"M{number}" for number in range(30)]
    draft = Reading(reader="a", kind="model", signature="a", answers=(yes(*names),))
    reply = {"uses_metrics": {"answer": "yes", "sentences": [1], "metrics": names}}
    assert (
        response_schema([QUESTIONS["uses_metrics"]], 1, False, draft)
        .model_validate(reply)
        .model_dump()
        == reply
    )


def test_a_doubtful_no_to_generation_reopens_what_hangs_on_it():
    answers = [
        Answer(question=q, value="no", confidence=0.7 if q == "is_nlg" else 0.9) for q in QUESTIONS
    ]
    builtin = Reading(reader="builtin", kind="builtin", signature="s", answers=tuple(answers))
    assert uncertain_questions(builtin, tuple(QUESTIONS)) == tuple(QUESTIONS)[:4]
