"""A trained metric: a linear model over features, in a JSON file that holds no code."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from backend.analysis.statistics import Array
from backend.sources.tables import parse_json
from backend.workbench.training.features import ALIGNMENT, Features, TokenCounts
from extraction.errors import UsageError
from extraction.schema import Frozen

FORMAT: Literal["evalatlas-metric-1"] = "evalatlas-metric-1"
_Count = Annotated[int, Field(ge=0, le=10**9)]


class Metric(Frozen, extra="forbid", allow_inf_nan=False):
    """A score is the ``intercept`` plus each feature times its weight, kept within its ends.

    ``columns`` weighs the table's own numbers, each as sign(x) log(1 + |x|).
    ``terms`` has each word's or word pair's IDF and weight. ``token_counts`` says in how many of
    the training ``references`` each of the encoder's tokens occurs.
    """

    format: Literal["evalatlas-metric-1"]
    name: str = Field(pattern=r"^\w{1,80}$")
    about: str
    encoder: str | None = None
    encoder_sha256: str | None = None
    lowest: float | None = None
    highest: float | None = None
    intercept: float = 0
    log_length: float = 0
    columns: dict[str, float] = Field(default_factory=dict)
    alignment: dict[str, float] = Field(default_factory=dict)
    embedding: tuple[float, ...] = ()
    terms: dict[str, tuple[float, float]] = Field(default_factory=dict)
    references: _Count = 0
    token_counts: dict[int, _Count] = Field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Metric {self.name}: {self.about}>"

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.alignment and set(self.alignment) != set(ALIGNMENT):
            raise ValueError(f"alignment takes a weight for each of {', '.join(ALIGNMENT)}")
        if (self.alignment or self.embedding) and not self.encoder:
            raise ValueError("its weights need an encoder, and it names none")
        return self

    @property
    def counts(self) -> TokenCounts | None:
        """The token counts, if the metric aligns outputs with references."""
        return TokenCounts(self.references, self.token_counts) if self.alignment else None

    def predict(self, features: Features) -> Array:
        scores = self.intercept + self.log_length * features.log_length
        scores += features.columns @ list(self.columns.values())
        if self.alignment:
            scores += features.alignment @ [self.alignment[name] for name in ALIGNMENT]
        if self.embedding:
            scores += features.embedding @ self.embedding
        if self.terms:
            vectorizer = term_vectorizer(list(self.terms))
            vectorizer.idf_, weights = np.array(list(self.terms.values())).T
            scores += vectorizer.transform(features.outputs) @ weights
        return np.asarray(np.clip(scores, self.lowest, self.highest))

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True, indent=1) + "\n"


def term_vectorizer(vocabulary: Sequence[str] | None = None) -> Any:
    """TF-IDF of the words and word pairs that at least two texts have."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # Slow to import.

    return TfidfVectorizer(
        ngram_range=(1, 2), min_df=2, max_features=50_000, sublinear_tf=True, vocabulary=vocabulary
    )


def parse(text: str, origin: object) -> Metric:
    """The metric in a JSON text. Raises UsageError."""
    fields = parse_json(text, origin)
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise UsageError(f"{origin} is not a metric that this version's `evalatlas train` writes")
    try:
        return Metric.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f", {part}" for part in first["loc"][:1])
        raise UsageError(
            f"{origin}{place}: {first['msg'].removeprefix('Value error, ')}"
        ) from error
