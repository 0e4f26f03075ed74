"""From a directory to checked blocks, as an engine loads them."""
