"""The compiled engine: the rule of the Mesa LJAL agents, for many runs side by side."""
