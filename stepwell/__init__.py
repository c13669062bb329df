"""Stepwell, a durable process engine."""
