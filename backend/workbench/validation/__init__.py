"""Whether a judge or metric agrees with people well enough to be used."""
