"""The expression language. It knows nothing of modules."""
