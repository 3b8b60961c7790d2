"""A table or a query in SQLite or PostgreSQL, as an input."""

from rowmill.databases import is_database

__all__ = ["is_database"]
