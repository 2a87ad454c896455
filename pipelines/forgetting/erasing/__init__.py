"""Erase forgotten people from every store. A refresh imports this only when there is work."""
