"""What differs between two evaluated configurations, and why."""
