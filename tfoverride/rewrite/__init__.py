"""New texts for a module's files. Nothing here writes to disk, and nothing here masks secrets."""
