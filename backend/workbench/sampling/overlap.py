"""BLEU, chrF and ROUGE, for a table that brings no metric of its own."""

import re

import pandas as pd

from backend.workbench.table import METRIC, UNSPACED, Table

_ROUGES = ("rouge1", "rouge2", "rougeL")


class _AnyScript:
    """rouge-score's own tokeniser drops every letter beyond a to z."""

    def tokenize(self, text: str) -> list[str]:
        return re.findall(rf"[{UNSPACED}]|[^\s{UNSPACED}!-/:-@\[-`{{-~]+", text.lower())


def overlap_metrics(table: Table) -> pd.DataFrame:
    # These take a second to import.
    from rouge_score.rouge_scorer import RougeScorer
    from sacrebleu.metrics.bleu import BLEU
    from sacrebleu.metrics.chrf import CHRF

    outputs, references = table.texts("output"), table.texts("reference")
    letters = re.sub(r"[\W\d_]", "", "".join(references))
    is_latin = sum(map(str.isascii, letters)) >= 0.99 * len(letters)
    is_unspaced = len(re.findall(f"[{UNSPACED}]", letters)) > len(letters) / 2
    bleu, chrf = BLEU(effective_order=True, tokenize="char" if is_unspaced else None), CHRF()
    rouge = RougeScorer(_ROUGES, tokenizer=None if is_latin else _AnyScript())
    rows = [
        [
            *(metric.sentence_score(output, [reference]).score for metric in (bleu, chrf)),
            *(score.fmeasure for score in rouge.score(reference, output).values()),
        ]
        for output, reference in zip(outputs, references, strict=True)
    ]
    names = [METRIC + name.lower() for name in ("bleu", "chrf", *_ROUGES)]
    return pd.DataFrame(rows, outputs.index, names, dtype=float).where(references != "", axis=0)
