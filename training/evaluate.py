"""Cross-validated accuracy of the builtin reader. Run as ``python -m training.evaluate``."""

import gc
from collections.abc import Iterator
from itertools import pairwise

from extraction.readers.builtin import BuiltinReader
from extraction.readers.builtin.reader import answer_all
from extraction.schema import MAIN_QUESTIONS, QUESTIONS, YES, Answer
from training.examples import Example, load_examples
from training.reference import corpus_folder, documents, paper_id
from training.scoring import own_table, record_of, reference_table
from training.train import folds, train

_BANDS = (0.0, 0.7, 0.85, 0.95, 1.01)


def held_out_answers(examples: list[Example]) -> dict[str, tuple[Answer, ...]]:
    """Each paper's answers from weights that were trained without any of its labels."""
    answers: dict[str, tuple[Answer, ...]] = {}
    for training, held_out in folds(examples, "outer"):
        weights = train(training)
        answers |= {e.paper_id: answer_all(e.stage.signals(weights), weights) for e in held_out}
    return answers


def calibration(examples: list[Example], answers: dict[str, tuple[Answer, ...]]) -> Iterator[str]:
    outcomes = []
    for example in examples:
        for answer in answers[example.paper_id][: len(MAIN_QUESTIONS)]:
            # A paper that generates no text is a no throughout.
            target = 0.0 if example.target("is_nlg") == 0 else example.target(answer.question)
            if target is not None:
                outcomes.append(
                    (answer.confidence or 0.0, target if answer.value == YES else 1 - target)
                )
    for low, high in pairwise(_BANDS):
        band = [outcome for outcome in outcomes if low <= outcome[0] < high]
        stated, right = (sum(column) / len(band) for column in zip(*band, strict=True))
        yield (
            f"confidence {low:.2f}-{min(high, 1):.2f}: n={len(band)}, stated {stated:.3f}, right"
            f" {right:.3f}"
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
    examples = load_examples()
    gc.freeze()  # Or the collector would walk millions of features again and again.
    answers = held_out_answers(examples)
    records = {name: record_of(found) for name, found in answers.items()}
    recent = {paper_id(path) for path in corpus_folder("markdown").iterdir()}
    print(*reference_table(records, "study.csv"), *reference_table(records, "human.csv"), sep="\n")
    print(*own_table(records, "own"), sep="\n")
    print(next(own_table({k: v for k, v in records.items() if k in recent}, "markdown")))
    print(*calibration(examples, answers), twin_agreement(), sep="\n")


if __name__ == "__main__":
    main()
