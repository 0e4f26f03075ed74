"""What is secret, and the `Redactor`, which is the only way from a span or a value to text."""
