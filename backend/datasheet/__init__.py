"""The Human Evaluation Datasheet, HEDS 3.0."""
