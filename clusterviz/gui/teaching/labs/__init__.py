"""Lab widgets, which show formulas with their current values beside interactive plots."""
