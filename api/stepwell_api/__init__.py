"""The HTTP API. A route parses, calls one operation and renders."""
