"""Ours: adaptation under overload."""
