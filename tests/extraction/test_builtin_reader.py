import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extraction.documents import parse
from extraction.evidence.mentions import shows
from extraction.evidence.numbers import is_among_people, statistic_values
from extraction.readers.builtin import BuiltinReader
from extraction.schema import DETAILS, METHODS
from tests.support import EXAMPLES, document, paper
from training.scoring import record_of

HUMAN = "We conduct a human evaluation in which three annotators rate the fluency of 100 summaries."
JUDGE = "We use GPT-4 as a judge to score the coherence of each generated summary."
BOTH = f"{HUMAN} {JUDGE} We compare the scores of GPT-4 with the human ratings."


def read(**parts):
    return record_of(BuiltinReader().read(document(paper(**parts))).answers)


def values(experiments):
    return [json.loads(value) for value in read(experiments=experiments)["judge_agreement"]]


def test_the_whole_questionnaire_is_filled_with_evidence():
    parsed = parse("minutes.pdf", (EXAMPLES / "papers" / "minutes.pdf").read_bytes())
    reading = BuiltinReader().read(parsed)
    found = {
        name: sorted(v) if isinstance(v, list) else v
        for name, v in record_of(reading.answers).items()
    }
    wanted = {
        "tasks": ["Text Summarization"],
        "datasets": ["QMSum"],
        "languages": ["English"],
        "models": ["BART-large", "Llama-3-8B", "PEGASUS"],
        "outputs": ["Summaries"],
        "metrics": ["BERTScore", "ROUGE"],
        "judge_models": ["GPT-4o"],
        "judge_methods": ["Direct Scoring"],
        "judge_criteria": ["Coherence", "Faithfulness"],
        "judge_prompt": ["given"],
        "human_methods": ["Likert Scale"],
        "human_criteria": ["Coherence", "Faithfulness", "Fluency"],
        "human_evaluators": ["6"],
        "human_evaluator_type": ["student"],
        "human_items": ["80"],
        "human_scale": ["5-point"],
        "human_agreement": ["Fleiss' κ = 0.54"],
        "human_ratings": ["new"],
        "validates_judge": True,
        "shared_criteria": ["Coherence", "Faithfulness"],
        "validation_items": ["80"],
        "paper_type": "system",
    }
    assert {name: found[name] for name in wanted} == wanted
    quoted = [e for a in reading.answers for item in (a, *a.terms) for e in item.evidence]
    assert all(parsed.text[e.start : e.end] == e.quote for e in quoted)


def test_one_plain_sentence_is_enough():
    assert read(experiments=HUMAN)["human_criteria"] == ["Fluency"]
    assert read(experiments=JUDGE)["judge_models"] == ["GPT-4"]
    assert sorted(read(experiments="We report ROUGE-L and exact match.")["metrics"]) == [
        "Exact Match",
        "ROUGE",
    ]


@pytest.mark.parametrize(
    "sentence",
    [
        "We did not conduct a human evaluation of the summaries.",
        "We leave human evaluation and LLM judges to future work.",
        "Three annotators labelled the training data with topics.",
        "We use GPT-4 to generate the summaries.",
        "We evaluate GPT-4 and Llama-2-7B on this benchmark.",
        "We chose it because it has been shown to correlate with human judgments.",
    ],
)
def test_the_usual_false_positives_are_a_no(sentence):
    found = read(experiments=f"We report ROUGE. {sentence}")
    assert not found["uses_human_eval"]
    assert not found["uses_llm_judge"]


def test_related_work_and_rejected_metrics_do_not_count():
    related = (
        "## 2 Related Work\n\nPrevious work reports METEOR and asks crowd workers to rate fluency."
        " Others have used GPT-4 as a judge."
    )
    found = read(more=related, experiments="We report ROUGE. We do not use BLEU.")
    assert found["metrics"] == ["ROUGE"]
    assert not found["uses_human_eval"]
    assert not found["uses_llm_judge"]


def test_a_classification_paper_is_a_no_throughout():
    parsed = parse("sorter.md", (EXAMPLES / "papers" / "sorter.md").read_bytes())
    assert [a.value for a in BuiltinReader().read(parsed).answers] == [*["no"] * 5, "system"]


def test_agreement_among_people_is_not_agreement_with_the_judge():
    found = values(
        f"{BOTH} GPT-4 agrees with the human annotators in 81% of cases, while the agreement among"
        " the annotators is 85%. The inter-annotator Cohen's kappa is 0.61."
    )
    assert found == [{"statistic": "Agreement", "value": 0.81, "judge_model": "GPT-4"}]


def test_p_values_and_impossible_values_are_not_taken():
    found = values(
        f"{BOTH} GPT-4 has a Pearson correlation of 0.62 with human ratings (p < 0.01) and a mean"
        " of 3.7."
    )
    assert [(v["statistic"], v["value"]) for v in found] == [("Pearson r", 0.62)]


def test_values_are_read_from_a_table():
    table = (
        "\n\n| Judge | Coherence | Fluency |\n|---|---|---|\n| ROUGE | 12.0 | 10.5 |\n"
        "| GPT-4 | 58.2 | 45.5 |\n| Human | 70.1 | 66.0 |\n\n"
        "Table 2: System-level Spearman correlation with human ratings on SummEval."
    )
    common = {
        "statistic": "Spearman ρ",
        "judge_model": "GPT-4",
        "dataset": "SummEval",
        "level": "system",
    }
    assert values(BOTH + table) == [
        {**common, "value": 0.582, "criterion": "Coherence"},
        {**common, "value": 0.455, "criterion": "Fluency"},
    ]


@pytest.mark.parametrize(
    ("header", "caption", "wanted"),
    [
        ("Coherence | Fluency", "The values are weighted F1.", ["F1", "F1"]),
        ("ρ T | ρ", "", ["Spearman ρ"]),
        ("Pearson | Severity (1-5)", "", ["Pearson r"]),
    ],
)
def test_a_table_gives_only_the_statistics_that_it_makes_plain(header, caption, wanted):
    table = (
        f"\n\n| Judge | {header} |\n|---|---|---|\n| GPT-4 | 0.58 | 0.45 |\n| GPT-4o | 0.6 | 0.4 |"
        f"\n\nTable 2: Correlation with human ratings. {caption}"
    )
    found = values(BOTH + table)
    assert [v["statistic"] for v in found if v["judge_model"] == "GPT-4"] == wanted


@given(
    st.lists(
        st.sampled_from([*BOTH.split(), "0.5", "91%", "kappa", "|", "\n\n", "## ", "Table 1:"]),
        max_size=80,
    )
)
def test_any_jumble_of_cue_words_gives_a_reading_whose_quotes_are_in_the_text(words):
    parsed = document(paper(experiments=" ".join(words)))
    answers = BuiltinReader().read(parsed).answers
    quoted = [e for answer in answers for item in (answer, *answer.terms) for e in item.evidence]
    assert quoted
    assert all(parsed.text[e.start : e.end] == e.quote for e in quoted)


def test_items_are_not_counted_as_evaluators():
    found = read(
        experiments="We conduct a human evaluation of fluency. Given 200 summaries, we recruited"
        " five non-expert annotators to rate them."
    )
    assert found["human_evaluators"] == ["5"]
    assert found["human_evaluator_type"] == []


@pytest.mark.parametrize(
    ("sentence", "among"),
    [
        ("Inter-annotator agreement on model outputs is 0.71", True),
        ("Agreement between our judge and experts is 0.82", False),
        ("The inter-rater kappa between GPT-4 and people is 0.5", False),
    ],
)
def test_whose_agreement_it_is(sentence, among):
    assert is_among_people(sentence, len(sentence)) == among


def terms(field, **parts):
    answers = BuiltinReader().read(document(paper(**parts))).answers
    return [term for answer in answers for term in answer.terms if term.field == field]


@pytest.mark.parametrize(
    ("sentence", "field"),
    [
        ("We report BLEU on summaries of the film Moulin Rouge.", "ROUGE"),
        ("We report BLEU. We sample summaries at the temperature T_0 with BART.", "T0"),
    ],
)
def test_a_name_that_only_looks_like_a_term_is_none(sentence, field):
    found = read(experiments=sentence)
    assert field not in found["metrics"] + found["models"]
    assert found["metrics"] == ["BLEU"]


def test_automated_judges_are_not_raters():
    text = (
        "We conduct a human evaluation in which annotators rate the fluency of the summaries."
        " We also use three automated judges to rate the summaries."
    )
    found = read(experiments=text)
    assert found["uses_human_eval"]
    assert found["human_evaluators"] == []


def test_a_judge_is_not_a_generator_nor_a_baseline_a_judge():
    found = read(
        experiments="We compare our summarizer with the baselines Llama-2-7B and Mistral-7B."
        f" We report ROUGE.\n\n## 4 Evaluation with an LLM\n\n{JUDGE}"
    )
    assert found["judge_models"] == ["GPT-4"]
    assert sorted(found["models"]) == ["Llama-2-7B", "Mistral-7B"]


def test_a_survey_is_not_credited_with_what_it_describes():
    text = (
        "# A Survey of Evaluation in Summarization\n\n## Abstract\n\nThis survey reviews how"
        " summarization systems are evaluated. We give an overview of the literature and discuss"
        " open challenges.\n\n## 2 Automatic Metrics\n\nMost papers report ROUGE (Anon, 2004) and"
        " BERTScore (Anon, 2020).\n\n## 3 Human Evaluation\n\nAnon et al. (2021) asked crowd"
        " workers to rate the fluency of summaries.\n\n## 4 LLM Judges\n\nAnon et al. (2023) use"
        " GPT-4 as a judge to score coherence."
    )
    found = record_of(BuiltinReader().read(document(text)).answers)
    assert found["paper_type"] == "survey"
    assert [found[name] for name in METHODS] == [False, False, False]


def test_criteria_that_no_vocabulary_has_come_from_a_list():
    found = read(
        experiments="We conduct a human evaluation. Three annotators rate each summary on three"
        " criteria:\n\n- **Skimmability**: whether the summary can be taken in at a glance.\n"
        "- **Source Balance**: whether every source gets its share.\n"
        "- **Fluency**: whether the summary is grammatical and natural."
    )
    assert sorted(found["human_criteria"]) == ["Fluency", "Skimmability", "Source Balance"]


def test_a_metric_that_the_paper_defines_is_found():
    found = read(
        experiments="**Evaluation Metrics.** We evaluate the generated summaries with ROUGE and"
        " Entity Retention Rate (ERR), the share of the source's entities that a summary keeps."
        "\n\n| Model | ROUGE | ERR |\n|---|---|---|\n| BART | 41.2 | 63.0 |\n| Ours | 42.0 | 70.4 |"
        "\n\nTable 1: Automatic evaluation results."
    )
    assert sorted(found["metrics"]) == ["Entity Retention Rate", "ROUGE"]


def test_what_a_metric_is_said_to_measure_is_a_pair():
    text = "We use Distinct to measure diversity and perplexity to measure fluency. We report BLEU."
    assert sorted(read(experiments=text)["metric_criteria"]) == [
        "Distinct-n → Diversity",
        "Perplexity → Fluency",
    ]


def test_english_by_default_is_marked_as_inferred():
    assert [(t.value, t.inferred) for t in terms("languages")] == [("English", True)]
    stated = terms("languages", experiments="We use German news articles. We report ROUGE.")
    assert [(t.value, t.inferred) for t in stated] == [("German", False)]


def test_a_plain_preference_is_overall_quality_by_inference():
    text = (
        "We conduct a human evaluation: we ask three annotators which of the two summaries they"
        " prefer."
    )
    found = terms("human_criteria", experiments=text)
    assert [(term.value, term.inferred) for term in found] == [("Overall quality", True)]


def test_a_judge_scored_against_existing_labels_gives_values_with_their_cells():
    text = (
        f"{BOTH}\n\n| Evaluator | Accuracy | F1 |\n|---|---|---|\n| BERTScore | 61.0 | 55.2 |\n"
        "| GPT-4 | 84.5 | 80.1 |\n\nTable 3: Evaluators compared against the human labels."
    )
    found = terms("judge_agreement", experiments=text)
    assert [e.quote for term in found for e in term.evidence] == ["84.5", "80.1"]
    assert [json.loads(term.value)["statistic"] for term in found] == ["Accuracy", "F1"]
    assert all(0 < term.confidence < 1 for term in found)


@pytest.mark.parametrize(
    ("sentence", "wanted"),
    [
        ("It reaches τ=0.400 and ρ=0.504.", [("Kendall τ", 0.4), ("Spearman ρ", 0.504)]),
        ("We get 0.61 Pearson and 0.58 Spearman.", [("Pearson r", 0.61), ("Spearman ρ", 0.58)]),
        ("Accuracy rises by 4.5% and 8.0%.", []),
        ("Kendall's W is 0.71.", []),
    ],
)
def test_a_number_gets_its_own_statistic(sentence, wanted):
    assert [(found.statistic.name, found.value) for found in statistic_values(sentence)] == wanted


@pytest.mark.parametrize(
    ("ending", "wanted"),
    [
        ("is 0.62 (95% CI: 0.55-0.69)", [0.62]),
        ("is 0.62, 95% CI [0.55, 0.69]", [0.62]),
        ("is –0.32", [-0.32]),
        ("is 0.62 (p < 0.001, SD = 0.04)", [0.62]),
        ("is 0.62, significant at the 0.05 level", [0.62]),
        ("at temperature 0.7 is 0.62", [0.62]),
        ("is 0.62 on a 10% sample", [0.62]),
        ("is 0.62, and between BLEU and human ratings it is 0.18", [0.62]),
        ("is 0.62, while the two annotators reach 0.78", [0.62]),
        ("is 0.61 for coherence and 0.61 for fluency", [0.61, 0.61]),
    ],
)
def test_only_the_judges_own_figures_are_values(ending, wanted):
    found = values(f"{BOTH} The Spearman correlation between GPT-4 and human ratings {ending}.")
    assert [value["value"] for value in found] == wanted


def test_each_value_goes_to_its_own_judge():
    found = values(
        f"{BOTH} The Spearman correlation of the LLM judges with human ratings is 0.55 for GPT-4,"
        " 0.41 for Gemini 1.0 and 0.21 for ROUGE-L."
    )
    assert {v["value"]: v["judge_model"] for v in found} == {0.55: "GPT-4", 0.41: "Gemini-1.0"}


def test_a_table_of_one_judge_gives_every_row():
    table = (
        "\n\n| Dataset | r | ρ |\n|---|---|---|\n| XSum | 0.82 | 0.79 |\n| TimeQA | 0.72 | 0.75 |"
        "\n\nTable 1: Correlation of GPT-4 with human ratings. r is the Pearson coefficient."
    )
    assert [(v["statistic"], v["value"]) for v in values(BOTH + table)] == [
        ("Pearson r", 0.82),
        ("Spearman ρ", 0.79),
        ("Pearson r", 0.72),
        ("Spearman ρ", 0.75),
    ]


def test_respectively_pairs_metrics_and_criteria_in_order():
    text = "We report perplexity and Distinct-2 to measure fluency and diversity, respectively."
    assert sorted(read(experiments=text)["metric_criteria"]) == [
        "Distinct-n → Diversity",
        "Perplexity → Fluency",
    ]


@pytest.mark.parametrize(
    ("field", "value", "quote", "wanted"),
    [
        ("metrics", "TER", "The output is better.", False),
        ("metrics", "BERTScore", "We use BERT score.", True),
        ("metric_criteria", "BLEU → Fluency", "We use BLEU.", False),
        ("metric_criteria", "Perplexity → Fluency", "PPL tells how fluent it is.", True),
    ],
)
def test_whether_a_quote_shows_a_value(field, value, quote, wanted):
    assert shows(DETAILS[field], value, quote) == wanted


def test_the_papers_type_is_quoted_from_the_sentence_that_says_what_it_does():
    abstract = "We study abstractive summarization of news."
    text = paper().replace(abstract, f"{abstract} We propose a new model for it.")
    answer = BuiltinReader().read(document(text)).answer("paper_type")
    assert answer.value == "system"
    assert answer.evidence[0].quote == "We propose a new model for it."
