"""Output for a terminal. Colour only repeats what a mark already says."""
