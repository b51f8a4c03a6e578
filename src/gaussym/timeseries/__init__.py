"""Processes with an open horizon, and their formulas for every time."""
