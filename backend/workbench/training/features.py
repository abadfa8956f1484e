"""What a trained metric measures in an output, and in how it aligns with its reference."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from backend.analysis.statistics import Array
from backend.pipeline.job import Progress
from backend.workbench.training.encoder import Encoded, Encoder

# Each token has its best cosine with a token of the other text. Its loss is 1 minus that.
_OF_A_SIDE = ("mean", "idf_mean", "min", "loss", "idf_loss", "under_0.5", "under_0.7", "tokens")
ALIGNMENT = (
    *(f"{side}_{name}" for side in ("output", "reference") for name in _OF_A_SIDE),
    *("f1", "cosine", "chrf", "log_length_ratio"),
)
# Token vectors are kept for only so many rows at a time.
_ROWS_AT_ONCE = 500


class TokenCounts(NamedTuple):
    """In how many of so many ``texts`` each token id occurs."""

    texts: int
    counts: Mapping[int, int]

    @classmethod
    def of(cls, texts: Iterable[str], encoder: Encoder) -> Self:
        tokens = [set(encoder.token_ids(text)[1:-1]) for text in set(texts)]
        return cls(len(tokens), dict(sorted(Counter(t for own in tokens for t in own).items())))

    def idf(self, ids: Array) -> Array:
        counts = np.array([self.counts.get(token, 0) for token in ids])
        return np.asarray(np.log((self.texts + 2) / (counts + 1)))


class Features(NamedTuple):
    """A row per output. ``columns`` are the table's own numbers. An unmeasured part has none."""

    outputs: Array
    embedding: Array
    alignment: Array
    columns: Array

    def rows(self, kept: Array) -> "Features":
        return Features(*(part[kept] for part in self))

    @property
    def log_length(self) -> Array:
        return np.log1p([len(output.split()) for output in self.outputs])

    @property
    def untrained(self) -> Array:
        """Minus the alignment loss of both texts, which is the baseline that training must beat."""
        losses = [ALIGNMENT.index(f"{side}_loss") for side in ("output", "reference")]
        return np.asarray(-self.alignment[:, losses].sum(axis=1))


def measure(
    outputs: Sequence[str],
    references: Sequence[str],
    encoder: Encoder | None,
    counts: TokenCounts | None,
    progress: Progress,
) -> Features:
    """Outputs are aligned with their references only if there are token ``counts``."""
    from sacrebleu.metrics.chrf import CHRF  # Slow to import.

    texts, nothing = np.array(outputs, object), np.zeros((len(outputs), 0))
    if encoder is None:
        return Features(texts, nothing, nothing, nothing)
    rows = list(zip(references if counts else [""] * len(outputs), outputs, strict=True))
    pairs, embeddings, alignments, chrf = sorted(set(rows)), [], [], CHRF()
    progress.start("Encoding", len(pairs))
    for start in range(0, len(pairs), _ROWS_AT_ONCE):
        some = pairs[start : start + _ROWS_AT_ONCE]
        encoded = encoder.encode(text for pair in some for text in pair)
        for reference, output in some:
            embeddings.append(encoded[output].text)
            overlap = chrf.sentence_score(output, [reference]).score / 100 if counts else 0
            own = _alignment(encoded[output], encoded[reference], counts, overlap) if counts else ()
            alignments.append(list(own))
        progress.advance(len(some))
    places = pd.MultiIndex.from_tuples(pairs).get_indexer(rows)
    return Features(
        texts, np.array(embeddings)[places], np.array(alignments, float)[places], nothing
    )


def _alignment(
    output: Encoded, reference: Encoded, counts: TokenCounts, chrf: float
) -> Iterator[float]:
    """The values of ALIGNMENT."""
    cosines, means = output.tokens @ reference.tokens.T, []
    for ids, axis in ((output.ids, 1), (reference.ids, 0)):
        best, idf = cosines.max(axis=axis, initial=0), counts.idf(ids)
        means.append(best.mean() if len(ids) else 0)
        yield from (means[-1], best @ idf / (idf.sum() or 1), best.min(initial=1))
        yield from (
            (1 - best).sum(),
            (1 - best) @ idf,
            (best < 0.5).sum(),
            (best < 0.7).sum(),
            len(ids),
        )
    yield 2 * math.prod(means) / (sum(means) or 1)
    yield from (float(output.text @ reference.text), chrf)
    yield math.log((len(output.ids) + 1) / (len(reference.ids) + 1))
