"""The term that each spelling stands for: by the vocabulary, then by the user's edits of terms."""

from collections import Counter, defaultdict

from backend.store.log import TERM_OPERATIONS, Correction, in_force
from backend.store.snapshot import Snapshot
from extraction.agreement import ReportedValue
from extraction.questionnaire import Questionnaire
from extraction.terms import normalise, unify
from extraction.terms.spelling import plain_key

_PARTS = {"criterion": "judge_criteria", "judge_model": "judge_models", "dataset": "datasets"}


def family_of(field: str, questionnaire: Questionnaire) -> str:
    """Fields of one kind share their terms. A user's own list shares them with no other."""
    kind = questionnaire.details[field].kind
    return field if kind == "name" else kind


class Naming:
    def __init__(
        self, snapshot: Snapshot, log: list[Correction], questionnaire: Questionnaire
    ) -> None:
        self.questionnaire = questionnaire
        self._edits: dict[str, list[Correction]] = defaultdict(list)
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        rows = snapshot.query(
            """
            SELECT field, value, count(*) AS n FROM answers JOIN readings USING (seq)
            WHERE field != question AND NOT keep_terms GROUP BY ALL
            """
        )
        for field, spelling, n in zip(*rows.to_pydict().values(), strict=True):
            counts[self._family(field)][spelling] += n
        for entry in filter(lambda entry: bears_on_names(entry, questionnaire), in_force(log)):
            if entry.op in TERM_OPERATIONS:
                self._edits[self._family(entry.field)].append(entry)
            else:
                items = entry.value if isinstance(entry.value, list) else [entry.value]
                counts[self._family(entry.field)].update(items)
        kinds = {self._family(name): d.kind for name, d in questionnaire.details.items()}
        self._names = {family: unify(kinds[family], found) for family, found in counts.items()}

    def name(self, field: str, spelling: str, as_written: bool = False) -> str:
        """``as_written`` is for terms that were imported as exempt from the vocabulary."""
        kind, family = self.questionnaire.details[field].kind, self._family(field)
        known = spelling if as_written else self._names.get(family, {}).get(spelling)
        term = known or normalise(kind, spelling)
        if kind == "agreement" and self._edits:
            return self._reported(spelling, term)
        return self._edited(family, spelling, term)

    def _edited(self, family: str, spelling: str, term: str) -> str:
        for edit in self._edits.get(family, ()):
            sources, target = edit.value["from"], edit.value["to"]
            if edit.op == "split":
                applies = spelling in sources or spelling == target
            else:  # An unknown term goes by its commonest spelling, which may change.
                applies = edit.op == "merge" and plain_key(term) in map(plain_key, sources)
            term = target if applies else term
        return term

    def _reported(self, spelling: str, term: str) -> str:
        written, named = map(ReportedValue.model_validate_json, (spelling, term))
        changes = {
            part: self._edited(self._family(field), getattr(written, part), getattr(named, part))
            for part, field in _PARTS.items()
            if getattr(named, part)
        }
        return named.model_copy(update=changes).encode()

    def _family(self, field: str) -> str:
        return family_of(field, self.questionnaire)


def bears_on_names(entry: Correction, questionnaire: Questionnaire) -> bool:
    return questionnaire.is_list(entry.field) and entry.op != "remove"
