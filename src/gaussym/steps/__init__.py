"""Results as the derivation itself: a graph of shared steps, which is never expanded."""
