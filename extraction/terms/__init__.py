"""Vocabularies, and the normalisers that give each term one name."""

from extraction.terms.normalise import identity, normalise

__all__ = ["identity", "normalise"]
