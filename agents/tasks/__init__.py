"""Agents that pass task tokens and adapt their relations."""
