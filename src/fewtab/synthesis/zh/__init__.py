"""Task-shaped examples generated from corpus tables by templates, varied and noisy on purpose."""
