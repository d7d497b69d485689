"""Files that people bring, read into typed rows. Nothing here needs a server."""
