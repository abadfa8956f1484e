"""Commands that rebuild the shipped data. Not part of the installed product."""
