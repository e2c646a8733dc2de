"""Pages and webhooks: for each receiver, one page for each incident that it asks for."""
