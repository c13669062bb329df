"""Runs steps: claims each one, makes its call and commits its outcome."""
