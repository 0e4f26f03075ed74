"""Types and values, as the engines have them."""
