"""The builtin reader's accuracy. Run as ``python -m training.evaluate [--set-aside]``."""

import argparse
import gc
import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from backend.exchange.imports import load_results
from evalatlas.accuracy import MEASURED
from extraction.readers.builtin import BuiltinReader
from extraction.readers.builtin.reader import answer_all
from extraction.schema import DETAILS, MAIN_QUESTIONS, QUESTIONS, YES, Answer
from extraction.terms import identity
from training.examples import load_examples
from training.label_readings import label_answers
from training.reference import SHARED, documents
from training.scoring import f1_scores, record_of, reference_table, whole_table
from training.train import Training
from training.whole_labels import Label, no_generation, set_aside_ids, starter_ids, whole_labels

Answers = dict[str, tuple[Answer, ...]]
_BANDS = (0.0, 0.5, 0.7, 0.85, 0.95, 1.01)
_TERM_FIELDS = ("datasets", "metrics", "judge_models", "judge_criteria", "human_criteria")


def held_out_answers(training: Training) -> Answers:
    """Each training paper's answers, from weights that were fitted without it."""
    return {
        example.paper_id: answer_all(analysis)
        for example, analysis in zip(training.examples, training.analyses, strict=True)
        if not example.is_twin
    }


def cross_validation(answers: Answers) -> Iterator[str]:
    records = {name: record_of(found) for name, found in answers.items()}
    labels = [label for name, label in whole_labels("training").items() if name in starter_ids()]
    yield from whole_table(records, labels, "training")
    yield from reference_table(records, "study.csv")
    yield from reference_table(records, "human.csv")


def set_aside_figures() -> Iterator[str]:
    """Scores the shipped weights, a second labelling and the study, and saves that for the charts.

    An unlabelled paper shows no sign of generation, and counts as a no.
    """
    reader, labelled = BuiltinReader(), whole_labels("set_aside")
    answers = {n: reader.read(paper).answers for n, paper in documents(set_aside_ids()).items()}
    labels = {name: labelled.get(name) or no_generation(name) for name in sorted(answers)}
    first = whole_labels("training") | labelled
    second = {name: label_answers(label) for name, label in whole_labels("repeated").items()}
    study = load_results([str(SHARED / "study" / "corpus.json")]).papers
    published = {p.paper_id: p.readings[0].answers for p in study if p.paper_id in first}
    scores = {}
    for name, said, truth in (
        ("builtin", answers, labels),
        ("starter", second, first),
        ("study", published, first),
    ):
        records = {paper_id: record_of(found) for paper_id, found in said.items()}
        own = [truth[paper_id] for paper_id in sorted(records)]
        yield f"{name}: {len(own)} papers"
        yield from whole_table(records, own, name)
        scores[name] = f1_scores(records, own)
    MEASURED.write_text(json.dumps(scores, indent=1) + "\n", encoding="utf-8")
    yield from calibration(list(labels.values()), answers)


def calibration(labels: list[Label], answers: Answers) -> Iterator[str]:
    outcomes = defaultdict(list)
    for label in labels:
        for answer in answers[label["paper_id"]]:
            if answer.question in MAIN_QUESTIONS:
                is_right = (answer.value == YES) == label[answer.question]
                outcomes["answers"].append((answer.confidence or 0.0, is_right))
            for term in (t for t in answer.terms if t.field in _TERM_FIELDS and t.confidence):
                kind, terms = DETAILS[term.field].kind, label.get(term.field, [])
                labelled = {identity(kind, name) for names in terms for name in names}
                outcomes["terms"].append(
                    (term.confidence or 0.0, identity(kind, term.value) in labelled)
                )
    for name, found in outcomes.items():
        for low, high in pairwise(_BANDS):
            if band := [outcome for outcome in found if low <= outcome[0] < high]:
                stated, right = (sum(column) / len(band) for column in zip(*band, strict=True))
                yield (
                    f"{name} with confidence {low:.2f}-{min(high, 1):.2f}: n={len(band)},"
                    f" stated {stated:.2f}, right {right:.2f}"
                )


def twin_agreement() -> str:
    reader, pdfs = BuiltinReader(), documents(None, "pdf-twins")
    markdown = documents(pdfs, "markdown")
    same = [
        one.value == other.value
        for name in pdfs
        for one, other in zip(
            reader.read(pdfs[name]).answers, reader.read(markdown[name]).answers, strict=True
        )
        if QUESTIONS[one.question].is_yes_no
    ]
    return f"PDF and Markdown twins agree on {sum(same)} of {len(same)} yes/no answers"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--set-aside",
        action="store_true",
        help="score the shipped weights on the set-aside papers, in place of cross-validating",
    )
    gc.disable()  # Or the collector would walk millions of features again and again.
    if parser.parse_args().set_aside:
        print(*set_aside_figures(), twin_agreement(), sep="\n")
    else:
        print(*cross_validation(held_out_answers(Training(load_examples()).run())), sep="\n")


if __name__ == "__main__":
    main()
