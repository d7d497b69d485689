"""The embedded stack. No other package knows that anything is embedded."""
