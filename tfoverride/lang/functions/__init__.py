"""The built-in functions, by family. A family is imported when it is first called."""
