"""All use of the private parts of Celery and kombu. Check these modules at each upgrade."""
