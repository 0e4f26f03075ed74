"""Compares tfoverride with the real engines. Plain `pytest` runs none of it."""
