"""Explanation-based rescaling (Wadhwa et al. 2023)."""
