"""Rubrics: one set of questions for models and for people, and principles to revise by."""
