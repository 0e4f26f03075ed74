"""Whole modules as values, on one side of the merge."""
