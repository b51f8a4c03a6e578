"""From statements with open sizes to a `Design`."""
