"""What is kept on disk: the cache and the results folder."""
