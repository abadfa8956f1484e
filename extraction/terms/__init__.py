"""Vocabularies, and the normalisers that give each term one name."""

from extraction.terms.normalise import identity, normalise, unify

__all__ = ["identity", "normalise", "unify"]
