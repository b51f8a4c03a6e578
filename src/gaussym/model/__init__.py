"""Named Gaussian variables, and the equations behind them."""
