"""The compiled engine: it computes what the Mesa agents do, for many runs side by side.

Each run has one *lane*: one position in the vectors that the processor works on at once.
"""
