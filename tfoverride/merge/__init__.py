"""The merge builds no merged tree. It records decisions, and all else is a view of them."""
