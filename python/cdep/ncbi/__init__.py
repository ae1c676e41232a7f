"""Downloads from NCBI."""
