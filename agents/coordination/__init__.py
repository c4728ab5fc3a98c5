"""Agents that share one reward: Local Joint Action Learners and our additions."""
