"""One derivation on every backend: how long each takes, and whether they agree."""
