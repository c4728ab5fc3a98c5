"""The papers' tables, figures and claims, measured afresh."""
