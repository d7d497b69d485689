"""Groups: their members, their consolidated history, and their seals."""
