"""Results that were extracted elsewhere, each turned into readings that credit their origin."""
