"""The terms that a paper names, each with features that tell whether the paper uses it."""
