"""Timings of gaussym, each with a check of its result. See conftest.py for the commands."""
