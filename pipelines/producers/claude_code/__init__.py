"""Claude Code: its headless output and its transcripts."""
