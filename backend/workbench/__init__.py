"""Tools for an evaluation of your own, over one format of table."""
