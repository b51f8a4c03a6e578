"""Maximum likelihood estimates from data or from their moments, in floats."""
