"""Which directories a command analyses."""
