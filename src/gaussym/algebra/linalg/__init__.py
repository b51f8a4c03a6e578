"""Each matrix algorithm, written once on sparse rows of field entries."""
