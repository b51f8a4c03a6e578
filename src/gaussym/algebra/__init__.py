"""Exact matrices over rational functions, on any polynomial engine."""
