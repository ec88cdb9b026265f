"""The papers' comparisons and the ablation, run on equal terms for every model."""
