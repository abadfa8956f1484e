"""A reported value of agreement between an LLM judge and people, and the statistics it may be."""

import math
import re
from typing import Literal, NamedTuple, Self

from pydantic import model_validator

from extraction.schema import Frozen

Family = Literal["correlation", "coefficient", "share", "error", "other"]


class Statistic(NamedTuple):
    """An agreement statistic: its name, its family and the pattern that finds it in text."""

    name: str
    family: Family
    pattern: re.Pattern[str]


def _statistic(name: str, family: Family, pattern: str) -> Statistic:
    return Statistic(name, family, re.compile(pattern, re.IGNORECASE))


# The more specific name comes first: "Fleiss' kappa" is not just "Kappa".
STATISTICS = {
    statistic.name: statistic
    for statistic in (
        _statistic("Pearson r", "correlation", r"pearson|\bpear\b"),
        _statistic(
            "Spearman ρ",
            "correlation",
            r"spearman|\bspear\b|(?<!pearson )(?<!pearson.s )(?:\\rho|ρ)",
        ),
        _statistic("Kendall τ", "correlation", r"kendal(?!l?\W?s? W\b)|\bkend\b|\btau\b|τ"),
        _statistic("Cohen's κ", "coefficient", r"cohen(?!\W{0,3}s? ?d\b)"),
        _statistic("Fleiss' κ", "coefficient", r"fleiss"),
        _statistic("Krippendorff's α", "coefficient", r"krippe\w*dorf"),
        _statistic("Gwet's AC", "coefficient", r"gwet"),
        _statistic("Kappa", "coefficient", r"kappa|κ"),
        _statistic("ICC", "coefficient", r"\bICC\b|intra-?class"),
        _statistic("Correlation", "correlation", r"correlat"),
        _statistic("Balanced accuracy", "share", r"\bbal(?:anced|\.)? (?:binary )?acc|\bb-?acc\b"),
        _statistic("AUC", "share", r"\bAUC\b|\bAUROC\b|area under"),
        _statistic(
            "Agreement",
            "share",
            r"\bagree|concordance|(?:consistency|alignment) (?:rate|between|with)"
            r"|preference consistency",
        ),
        _statistic("Accuracy", "share", r"accurac|\bacc\b"),
        _statistic("F1", "share", r"\bF[_-]?1\b"),
        _statistic("Precision", "share", r"precision"),
        _statistic("Recall", "share", r"recall"),
        _statistic("RMSE", "error", r"\bRMSE\b"),
        _statistic("MSE", "error", r"\bMSE\b|mean squared"),
        _statistic("MAE", "error", r"\bMAE\b|mean absolute"),
    )
}
# Words that may only announce a statistic which is named beside them.
GENERIC = ("Correlation", "Agreement")
# Names that leave open which statistic it is.
VAGUE = (*GENERIC, "Kappa")
_RANGES: dict[Family, tuple[float, float]] = {
    "correlation": (-1, 1),
    "coefficient": (-1, 1),
    "share": (0, 1),
    "error": (0, math.inf),
    "other": (-math.inf, math.inf),
}


def statistic_named(text: str) -> Statistic | None:
    return next((s for s in STATISTICS.values() if s.pattern.search(text)), None)


def family_of(statistic: str) -> Family:
    return STATISTICS[statistic].family if statistic in STATISTICS else "other"


def in_range(statistic: str, value: float) -> bool:
    low, high = _RANGES[family_of(statistic)]
    return math.isfinite(value) and low <= value <= high


class ReportedValue(Frozen, extra="forbid"):
    """One item of ``judge_agreement``, stored as this model's JSON. Shares run from 0 to 1."""

    statistic: str
    value: float
    criterion: str | None = None
    judge_model: str | None = None
    dataset: str | None = None
    level: Literal["output", "system"] | None = None

    @model_validator(mode="after")
    def _is_a_number(self) -> Self:
        if not math.isfinite(self.value):
            raise ValueError("the value must be a finite number")
        return self

    def encode(self) -> str:
        return self.model_dump_json(exclude_none=True)

    def describe(self) -> str:
        about = [
            self.criterion,
            self.judge_model,
            self.dataset,
            self.level and f"{self.level} level",
        ]
        return ", ".join([f"{self.statistic} = {self.value:g}", *filter(None, about)])
