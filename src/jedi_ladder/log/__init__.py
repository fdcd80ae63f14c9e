"""The request log: receipts, feedback and audits, in SQLite or PostgreSQL."""
