"""Text, LaTeX, JSON, diagrams and compiled functions."""
