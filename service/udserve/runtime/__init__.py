"""Models on disk and in memory, and the processes that run them."""
