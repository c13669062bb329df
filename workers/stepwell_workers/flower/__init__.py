"""Flower, set up for Stepwell: what `stepwell flower` runs."""
