"""Places on a page, in points from its top left as it is read."""

from typing import NamedTuple


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)


class Rule(NamedTuple):
    """A horizontal rule at height ``at``, from ``start`` to ``end``; or a vertical one."""

    at: float
    start: float
    end: float


class Frame(NamedTuple):
    """A page's edges in the PDF's own coordinates, and the quarter turns of its text."""

    left: float
    bottom: float
    right: float
    top: float
    turns: int

    def point(self, x: float, y: float) -> tuple[float, float]:
        match self.turns:
            case 0:
                return x - self.left, self.top - y
            case 1:
                return y - self.bottom, x - self.left
            case 2:
                return self.right - x, y - self.bottom
        return self.top - y, self.right - x

    def box(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        """From any two opposite corners."""
        (x0, y0), (x1, y1) = self.point(x0, y0), self.point(x1, y1)
        if x0 > x1:
            x0, x1 = x1, x0
        return Box(x0, y0, x1, y1) if y0 < y1 else Box(x0, y1, x1, y0)
