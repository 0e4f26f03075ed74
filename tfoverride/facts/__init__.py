"""What a module's text says without any evaluation: references, providers, moves, `lifecycle`."""
