"""The dashboard. Pages call ``frame`` first, then one function for each thing that they show."""
