"""The Celery worker, its HTTP caller and its background duties."""
