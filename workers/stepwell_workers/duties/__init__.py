"""What a worker does in the background, besides running steps."""
