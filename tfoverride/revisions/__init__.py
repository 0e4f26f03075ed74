"""One root module at two revisions: what was edited, what overrides hide, and what was moved."""
