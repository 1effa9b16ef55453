"""From what a caller sent to what is stored: validated, masked, inspected and described, before any lock."""
