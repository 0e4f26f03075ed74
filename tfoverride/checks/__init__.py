"""Findings that go beyond the merge's own decisions. `run.py` says when each file is asked."""
