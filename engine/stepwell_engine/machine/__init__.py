"""The pure transition rules."""
