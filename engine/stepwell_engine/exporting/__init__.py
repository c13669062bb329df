"""Turns a stored run into a test file that replays it."""
