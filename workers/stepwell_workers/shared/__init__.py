"""What the API and the workers both need. The API imports no other part of this package."""
