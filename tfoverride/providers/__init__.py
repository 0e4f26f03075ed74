"""What providers accept."""
