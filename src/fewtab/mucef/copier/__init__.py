"""MuCeF's default architecture. It writes no tokens: it picks each value from a list of candidates.

A *slot* is a missing cell. `chunks` splits an example into groups of slots, `inputs.featurize` turns a chunk into
arrays, `scorer` rates each candidate for each slot, and `chain` picks one set of values. `network` joins them.
"""
