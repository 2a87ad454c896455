"""Adapters for Gemini CLI: its chats and its headless output."""
