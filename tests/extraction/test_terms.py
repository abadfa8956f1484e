import csv
import tomllib
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.records.naming import Naming
from backend.store.log import new_entry
from extraction.evidence.mentions import KINDS, mentions_in
from extraction.questionnaire import STANDARD
from extraction.terms import identity, normalise
from extraction.terms.qcet import qcet_ids
from extraction.terms.vocabulary import DIRECTORY, key, vocabulary

SYNONYMS = {
    "task": {
        "Question Answering": "question answering|Question-Answering|QA|Other: QA",
        "Dialogue Generation": "Dialog Generation|dialouge generation",
        "Data-to-Text Generation": "Data-to-Text|Data to Text|Data To Text Generation",
        "Instruction Following": "Instruction-Following|instruction following",
        "Mathematical Reasoning": "Math Reasoning|mathematical reasoning",
    },
    "metric": {
        "BLEU": "bleu|BLEU-4|BLEU4|BLEU@5|BLEU-C|SacreBLEU|corpus BLEU|BLEU score|BLEU-{1,2}",
        "ROUGE": "ROUGE-L|Rouge-1|ROUGE-S|ROUGE-1/2/L|ROUGE-L F1",
        "Accuracy": "accuracy|Accuracy@1|Accuracy@k|Weighted Accuracy",
        "F1": "F1-score|F1 Score|Macro-F1",
        "BERTScore": "BERTSCORE|BertScore|BERT-Score|BERTScore F1",
        "Recall": "recall|Recall@k|Recall@10",
        "Perplexity": "PPL|Perplexity (PPL)|Perplexity PPL|Δ Perplexity",
        "Exact Match": "EM|Exact-match|Exact Match EM",
        "Distinct-n": "DIST|Dist-2|Distinct-1|Distinct N Grams",
        "CIDEr": "CIDER|CIDEr-D|CIDEr-R",
        "Pass@k": "pass@1|Pass@8",
        "MAP": "Mean Average Precision@10",
        "AUROC": "ROC AUC|AUC-ROC",
    },
    "criterion": {
        "Fluency": "fluency|Language Fluency|fluent|Fluency (1-5)|Fluency score",
        "Correctness": "Answer correctness",
        "Relevance": "topic relevance|Relevance to the question",
        "Helpfulness": "Helpful",
        "Grammaticality": "grammar|Grammatical correctness",
        "Factuality": "factual consistency",
        "Quality": "overall quality",
        "Informativeness": "Informative|Informativness",
        "Emotion": "Emotions",
    },
    "language": {
        "Chinese": "Mandarin|Simplified Chinese|zh|zho",
        "Spanish": "spa|es|spanish",
        "German": "Swiss-German|deu|ger",
        "Arabic": "Egyptian Arabic|Modern Standard Arabic",
        "Portuguese": "Brazilian Portuguese|pt-BR",
        "Swahili": "sw|Sw",
    },
    "dataset": {
        "GSM8K": "GSM8k|GSM-8K",
        "CNN/DailyMail": "CNN/Daily Mail|CNN/DM|CNN-DM",
        "WMT14": "WMT14 English-German|WMT'14 En-De|WMT 2014|newstest2014",
        "XSum": "XSUM|Xsum",
        "SQuAD": "SQUAD|SQuAD-1",
        "HotpotQA": "HotPotQA|Hotpot QA",
    },
    "model": {
        "GPT-4": "gpt4|ChatGPT (GPT-4)",
        "GPT-4o": "gpt-4o|GPT4o|GPT-40",
        "GPT-3.5-turbo": "GPT-3.5-Turbo|GPT-3.5 Turbo",
        "GPT-3.5": "ChatGPT (GPT-3.5)|ChatGPT-API (GPT-3.5)",
        "Llama-2-7B": "LLaMA-2-7B|LLaMA2-7B|llama 2 7b|meta-llama/Llama-2-7b",
        "Llama-2-7B-Chat": "Llama-2-Chat-7B",
        "GPT-2": "GPT2",
        "Transformer": "TRANSFORMER|transformer",
        "Mixtral-8x7B": "mixtral-8x-7b",
        "DeepSeek-V3": "DeepSeek-v-3",
    },
}
DIFFERENT = [
    ("model", "GPT-4", "GPT-4o"),
    ("model", "GPT-4o", "GPT-4o-mini"),
    ("model", "Llama-2-7B", "Llama-2-70B"),
    ("model", "Qwen2.5-1.5B", "Qwen2.5-15B"),
    ("metric", "BLEU", "BLEURT"),
    ("metric", "BLEU", "Self-BLEU"),
    ("metric", "ROUGE", "RQUGE"),
    ("metric", "BERTScore", "BARTScore"),
    ("metric", "F1", "F0.5"),
    ("metric", "Precision", "Average Precision"),
    ("model", "Qwen3-2B", "Qwen-32B"),
    ("dataset", "HumanEval", "HumanEval-X"),
    ("task", "Text-to-SQL Generation", "Text-to-SPARQL Generation"),
    ("dataset", "WMT14", "WMT16"),
    ("dataset", "HumanEval", "HumanEval+"),
    ("criterion", "Fluency", "Disfluency"),
    ("criterion", "Coherence", "Incoherence"),
    ("criterion", "Consistency", "Inconsistency"),
    ("criterion", "Harmlessness", "Harmfulness"),
    ("criterion", "Toxicity", "Non-toxicity"),
    ("language", "Slovak", "Slovenian"),
    ("language", "English", "Old English"),
    ("task", "Dialogue Generation", "Instruction Following"),
    ("task", "Question Answering", "Visual Question Answering"),
]


@pytest.mark.parametrize("kind", SYNONYMS)
def test_synonyms_merge(kind):
    wanted = {s: name for name, spellings in SYNONYMS[kind].items() for s in spellings.split("|")}
    assert {spelling: normalise(kind, spelling) for spelling in wanted} == wanted


@pytest.mark.parametrize(("kind", "one", "other"), DIFFERENT)
def test_different_things_stay_apart(kind, one, other):
    assert identity(kind, one) != identity(kind, other)


@pytest.mark.parametrize("kind", KINDS)
def test_every_vocabulary_spelling_belongs_to_one_entry_and_normalises_to_it(kind):
    groups = tomllib.loads((DIRECTORY / f"{kind}.toml").read_text())
    entries = [vocabulary(kind).entries[name] for group in groups.values() for name in group]
    spellings = [(s, e.name) for e in entries for s in (e.name, *e.also, *e.exact)]
    owners = Counter(k for k, _ in {(key(spelling), name) for spelling, name in spellings})
    assert [k for k, n in owners.items() if n > 1] == []
    assert [s for s, name in spellings if normalise(kind, s) != name] == []


WORDS = st.sampled_from(
    ["BLEU", "rouge", "GPT", "llama", "fluency", "QA", "-", " ", "4", "7b", "(", ")"]
)
SPELLINGS = st.lists(WORDS | st.text(max_size=4), min_size=1, max_size=5).map("".join)


@given(st.sampled_from(KINDS), SPELLINGS)
def test_normalising_twice_changes_nothing(kind, spelling):
    assert identity(kind, normalise(kind, spelling)) == identity(kind, spelling)


def names_after_adding(spellings):
    log = [new_entry(None, "p", "metrics", "add", spelling, "Ada", "") for spelling in spellings]
    return {spelling: Naming({}, log, STANDARD).name("metrics", spelling) for spelling in spellings}


@given(st.lists(SPELLINGS, unique=True, max_size=8), st.randoms())
def test_names_do_not_depend_on_order(spellings, chance):
    shuffled = chance.sample(spellings, len(spellings))
    assert names_after_adding(spellings) == names_after_adding(shuffled)


def test_an_unknown_term_goes_by_its_commonest_spelling():
    assert set(names_after_adding(["teascore", "teascore", "TeaScore"]).values()) == {"teascore"}


@pytest.mark.parametrize(
    ("sentence", "metrics"),
    [
        ("We report ROUGE-L F1 and Self-BLEU.", ["ROUGE", "Self-BLEU"]),
        ("We use BERT Score and BLEU - 4.", ["BERTScore", "BLEU"]),
        ("RL helps, as Appendix F.1 shows.", []),
        ("COMET adds commonsense knowledge.", []),
        ("We train on NIST Chinese-English.", []),
        ("We report pass@8.", ["Pass@k"]),
        ("Score " + "_" * 200 + " from 1 to 5", []),
        ("A parent node adds spice.", []),
    ],
)
def test_metrics_in_running_text(sentence, metrics):
    assert [m.entry.name for m in mentions_in(sentence) if m.kind == "metric"] == metrics


def test_a_score_after_a_model_is_not_its_version():
    found = mentions_in("LLaMA 2 13B-chat beats BART 45.2 and gpt-4-0613.")
    assert [m.spelling for m in found if m.kind == "model"] == [
        "LLaMA 2 13B-chat",
        "BART",
        "gpt-4-0613",
    ]


def test_criteria_map_to_qcet_and_ambiguous_ones_to_several_ids():
    assert qcet_ids("language fluency") == ("QOG-w-3",)
    assert len(qcet_ids("Consistency")) > 1
    assert qcet_ids("Tea strength") == ()


def test_every_qcet_id_exists(shared):
    with (shared / "methods" / "heds" / "qcet_taxonomy.csv").open(encoding="utf-8") as file:
        known = {row["node_id"] for row in csv.DictReader(file)}
    assert {i for entry in vocabulary("criterion").entries.values() for i in entry.qcet} <= known
