"""Choosing the items that people rate, by CASF (Ruan et al. 2024)."""
