"""The full-text index of requests. It is derived, so it is an app of its own that backups leave out."""
