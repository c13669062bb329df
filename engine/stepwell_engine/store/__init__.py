"""All SQL, grouped by table."""
