"""What the builtin reader has found for a field."""

from typing import NamedTuple

from extraction.documents.table import Cell
from extraction.evidence.scan import Line


class Item(NamedTuple):
    """A value and the sentences that show it. One from a table has its cell too.

    ``probability`` is None where a rule found it.
    """

    field: str
    value: str
    lines: tuple[Line, ...]
    cell: Cell | None = None
    probability: float | None = None
    inferred: bool = False
