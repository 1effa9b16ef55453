"""The whole installation as one file, which opens on either database."""
