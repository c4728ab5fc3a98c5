"""The results folder: writing it, checking it and reading it."""
