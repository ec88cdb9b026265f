"""FewTUD's few-shot protocol: splits, candidates, support sets, leak checks and the grid of runs."""
