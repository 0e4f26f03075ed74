"""An analysis as plain data, with its secrets masked. Renderers see nothing else."""
