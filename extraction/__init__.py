"""One paper in, one reading out. Knows no store and no user interface."""
