"""Generated from the protocol's definition."""
