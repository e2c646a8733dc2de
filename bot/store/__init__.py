"""The database: incidents, offers, the outbox and the audit chain."""
