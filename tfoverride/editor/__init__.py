"""The language server: one more view of the pipeline, on the text that an editor holds."""
