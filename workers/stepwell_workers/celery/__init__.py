"""How Stepwell configures Celery."""
