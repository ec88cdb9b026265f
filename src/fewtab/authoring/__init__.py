"""A benchmark from one's own corpus: generated candidates, people's reviews, and the examples that pass."""
