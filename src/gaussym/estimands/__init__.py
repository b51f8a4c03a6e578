"""Parameters as formulas in the observed moments, and how many values give one distribution."""
