"""What providers accept, and what they plan.

`schema.Schemas` is the lookup. It answers with the records of `model`, from a `--schema` file
(`schema_file`) or else from the built-in `index`. `planning` works from the index's `behaviour`.
"""
