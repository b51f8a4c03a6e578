"""Models of independent samples that share parameters."""
