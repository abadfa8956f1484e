"""A judge that lists errors, in the manner of InstructScore (Xu et al. 2023)."""
