terraform { exclude_from_copy = ["override.tf"] }
