"""Findings that go beyond the merge's own decisions."""
