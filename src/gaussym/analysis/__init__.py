"""Questions about a model: effects, treks, independence, identifiability, information."""
