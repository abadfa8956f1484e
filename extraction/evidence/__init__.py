"""Which sentences of a paper bear on which question."""
