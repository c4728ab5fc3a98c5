"""The two models of Brys et al.: play on a fixed graph, and learning the graph."""
