"""Both of the configuration syntaxes, read into one tree."""
