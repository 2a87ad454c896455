"""Objectives and budgets."""
