"""Small metrics that are trained on references or on ratings, and saved as plain data."""
