"""One module of routes for each resource. A route parses, calls one operation and replies."""
