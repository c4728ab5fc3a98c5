"""Rank a folder of students' learners or rules, each in a process of its own."""
