"""One module for each part of the console: read the request, call operations, render."""
