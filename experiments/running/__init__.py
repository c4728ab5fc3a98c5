"""Cutting an experiment into jobs, and doing them here, on other cores or on a cluster."""
