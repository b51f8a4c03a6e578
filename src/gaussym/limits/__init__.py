"""What the estimates of a wrong model converge to."""
