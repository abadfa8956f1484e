"""How well a judge or metric agrees with people."""
