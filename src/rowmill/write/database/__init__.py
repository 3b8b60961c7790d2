"""Loading tables into SQLite and PostgreSQL."""
