"""Wide nets: the sentences that could speak of a human evaluation or an LLM judge."""

from extraction.evidence.scan import Line

# Benchmarks and metrics that are scored by prompting a language model.
JUDGED_BY_LLM = frozenset(
    {"G-Eval", "GPTScore", "GEMBA", "AlpacaEval", "MT-Bench", "Arena-Hard", "Vicuna Bench"}
    | {"LLaVA-Bench", "MM-Vet", "FActScore", "InstructScore"}
)


def may_show_human_evaluation(line: Line) -> bool:
    cues = line.cues
    if "raters" in cues or ("people" in cues and ("assess" in cues or "ask" in cues)):
        return True
    return line.role == "human" and line.kind != "table"


def may_show_judge(line: Line) -> bool:
    cues = line.cues
    if "llm" in cues and "assess" in cues:
        return True
    if "judge" in cues and "people" not in cues:
        return True
    if line.role == "judge" and line.kind != "table":
        return True
    return any(mention.entry.name in JUDGED_BY_LLM for mention in line.mentions)


def may_show_comparison(line: Line) -> bool:
    cues = line.cues
    if "people" not in cues and "compare" not in cues:
        return False
    machine = bool(cues & {"llm", "judge", "metric"})
    return ("compare" in cues and ("people" in cues or "llm" in cues)) or (
        machine and {"people", "assess"} <= cues
    )
