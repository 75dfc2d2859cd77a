"""What drives and measures a notebook from outside."""
