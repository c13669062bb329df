"""What callers can ask of the engine. Each operation decides, writes, then notifies."""
