"""Trains and cross-validates the builtin reader. Not part of the installed product."""
