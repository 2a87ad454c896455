"""Deliver verdicts to GitHub as check runs, exactly once."""
