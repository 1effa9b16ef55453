"""Deciding from a chat: the rules that all buttons share, and the door that polls Telegram."""
