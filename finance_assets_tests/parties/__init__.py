"""Personal data: the register of parties, and card numbers."""
