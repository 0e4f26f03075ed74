"""A module with its children: the merge, the values on both sides and what differs."""
