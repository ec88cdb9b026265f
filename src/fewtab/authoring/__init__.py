"""Builds a benchmark from a user's corpus: it drafts candidate examples, and collects people's verdicts on them."""
