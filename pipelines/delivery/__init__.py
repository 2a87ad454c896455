"""Verdicts to GitHub as check runs, exactly once."""
