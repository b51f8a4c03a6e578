"""The compiled filter, vectorised over time: the associative scan of its steps."""
