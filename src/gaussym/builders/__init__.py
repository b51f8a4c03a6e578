"""Standard models and conjugate updates, written against the matrix interface only."""
