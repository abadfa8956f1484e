"""Blind labels of random samples, and what they say about the readers. They change no record."""
