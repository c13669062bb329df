"""One command for many instances: choosing them, and working through them in batches."""
