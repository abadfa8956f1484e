"""Fingerprints, and the quotes that they find in another copy of a paper."""

import random

from hypothesis import given
from hypothesis import strategies as st

from extraction.evidence.fingerprints import SentenceIndex, attach_quotes, fingerprint
from extraction.schema import Answer, Place, Reading, Term
from tests.support import document, paper

SENTENCE = (
    "Three annotators rated the fluency of one hundred summaries on a scale from one to five."
)
TABLE = (
    "| Judge | Coherence | Fluency |\n|---|---|---|\n| GPT-4 | 58.2 | 45.5 |\n"
    "| Claude 3 | 51.0 | 47.9 |\n\nTable 2: Spearman correlation with human ratings."
)


def place(sentence, position=0.5):
    return Place(fingerprint=fingerprint(sentence), position=position)


def found(text, wanted):
    parsed = document(paper(experiments=text))
    number = SentenceIndex(parsed).find(wanted)
    return None if number is None else parsed.quote(number)


def attached(term, text):
    answer = Answer(question="validates_judge", value="yes", terms=(term,))
    reading = Reading(reader="labels", kind="model", signature="", answers=(answer,))
    (term,) = attach_quotes(reading, document(paper(experiments=text))).answers[0].terms
    return [evidence.quote for evidence in term.evidence]


@given(st.text())
def test_a_fingerprint_is_a_few_hexadecimal_digits_whatever_the_text(text):
    assert len(fingerprint(text)) in range(4, 25, 4)
    assert set(fingerprint(text)) <= set("0123456789abcdef")


@given(st.integers(0, 10_000))
def test_every_sentence_of_a_paper_finds_itself(seed):
    parsed = document(paper(name=f"Kettles {seed}"))
    number = random.Random(seed).randrange(len(parsed.sentences))
    own = place(parsed.quote(number), number / len(parsed.sentences))
    assert SentenceIndex(parsed).find(own) == number


def test_a_sentence_is_found_though_a_converter_read_it_differently():
    other = SENTENCE.replace("annotators", "Annotators,").replace("five.", "five (Table 3).")
    assert found(other, place(SENTENCE)) == other


def test_a_sentence_that_the_paper_lacks_is_not_found():
    assert found("Two students ranked the translations.", place(SENTENCE)) is None


def test_of_two_equal_sentences_the_nearer_is_taken():
    parsed = document(paper(more=SENTENCE, experiments=f"We report ROUGE. {SENTENCE}"))
    index = SentenceIndex(parsed)
    assert index.find(place(SENTENCE, 0.0)) < index.find(place(SENTENCE, 1.0))


def test_a_value_attaches_to_its_cell():
    value = '{"statistic":"Spearman","value":0.455}'
    term = Term(field="judge_agreement", value=value, places=(place("GPT-4 | 58.2 | 45.5"),))
    assert attached(term, TABLE) == ["45.5"]


def test_a_value_gets_no_quote_that_shows_another_number():
    value = '{"statistic":"Spearman","value":0.455}'
    term = Term(field="judge_agreement", value=value, places=(place("GPT-4 | 58.2 | 45.5"),))
    assert attached(term, TABLE.replace("45.5", "46.5")) == []
