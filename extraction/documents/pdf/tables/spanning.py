"""Which columns each spanning header stands over, or which rows each label stands beside."""

from typing import NamedTuple

# Costs are in sizes of the table's type.
_UNCOVERED = 0.6
# Centring is more common than setting flush left, which counts as so many points off centre.
_FLUSH_POINTS = 3.0
_MAX_SPAN = 40


class Extent(NamedTuple):
    left: float
    right: float

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def distance(self, point: float) -> float:
        return max(self.left - point, point - self.right, 0)

    def joined(self, left: float, right: float) -> "Extent":
        return Extent(min(self.left, left), max(self.right, right))


Range = tuple[int, int]


def best_spans(
    labels: list[Extent],
    slots: list[Extent],
    is_open: list[bool],
    fixed: list[Range | None],
    size: float,
    joined: set[int],
) -> list[Range]:
    """The first and last slot of each label, such that labels are centred on theirs, or flush.

    Only open slots can be spanned, and as few as possible are left over. ``fixed`` are spans that
    rules have settled. A slot in ``joined`` goes with the one before it. Empty if nothing fits.
    """
    count = len(slots)
    # For each number of slots used up, the cheapest spans of the labels so far.
    best: dict[int, tuple[float, list[Range]]] = {0: (0.0, [])}
    for label, settled in zip(labels, fixed, strict=True):
        reached: dict[int, tuple[float, list[Range]]] = {}
        for first, last in [settled] if settled else _options(label, slots, is_open, joined, size):
            earlier = [
                (cost + _UNCOVERED * sum(is_open[used:first]), spans)
                for used, (cost, spans) in best.items()
                if used <= first
            ]
            if earlier:
                cost, spans = min(earlier)
                cost += 0 if settled else _misfit(label, slots[first], slots[last]) / size
                if last + 1 not in reached or cost < reached[last + 1][0]:
                    reached[last + 1] = cost, [*spans, (first, last)]
        best = reached
    ends = ((cost + _UNCOVERED * sum(is_open[n:count]), spans) for n, (cost, spans) in best.items())
    return min(ends, default=(0, []))[1]


def _options(
    label: Extent, slots: list[Extent], is_open: list[bool], joined: set[int], size: float
) -> list[Range]:
    nearest = min(range(len(slots)), key=lambda n: slots[n].distance(label.middle))
    options = [(nearest, nearest)]
    for first in range(max(0, nearest - _MAX_SPAN // 2), min(nearest + 1, len(slots))):
        for last in range(first + 1, min(first + _MAX_SPAN, len(slots))):
            if not (is_open[first] and is_open[last]):
                break
            is_whole = first not in joined and last + 1 not in joined
            if (
                last >= nearest
                and is_whole
                and _misfit(label, slots[first], slots[last]) < 2.5 * size
            ):
                options.append((first, last))
    return options


def _misfit(label: Extent, first: Extent, last: Extent) -> float:
    centred = abs(label.middle - (first.left + last.right) / 2)
    flush = abs(label.left - first.left)
    return min(centred, 4 * flush + _FLUSH_POINTS)
