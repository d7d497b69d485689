"""Times the close beside a plain batch close on the same servers. See docs/performance.md."""
