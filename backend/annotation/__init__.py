"""People's checks of the readers: the review queue, samples, scores and corrected shares."""
