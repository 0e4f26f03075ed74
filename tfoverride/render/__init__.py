"""Reports as text, in each format. Nothing here can reach a source or a value."""
