"""What is true now: current answers, corrections, names of terms, filters and selections."""
