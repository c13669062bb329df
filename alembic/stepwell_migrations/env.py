"""Alembic runs this file on the connection that `upgrade` hands it, inside one transaction."""

from alembic import context
from sqlalchemy import Connection

_MIGRATION_LOCK = int.from_bytes(b"stepwell")

connection: Connection = context.config.attributes["connection"]
connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")

# IF NOT EXISTS would demand the right to create schemas even of a role that was given this one.
if not connection.dialect.has_schema(connection, "stepwell"):
    connection.exec_driver_sql("CREATE SCHEMA stepwell")

context.configure(connection=connection, version_table_schema="stepwell")
context.run_migrations()
