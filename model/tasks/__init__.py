"""The task network of Ye et al., and our workshop that adds LJAL to it."""
