"""The web pages where people log in, approve and read. They hold no accounting."""
