"""The dock panels and bars around the plots."""
