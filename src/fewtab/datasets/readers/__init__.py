"""Readers, which turn a dataset's published files into a `Dataset` or into fill examples."""
