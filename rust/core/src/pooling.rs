//! Pooling each gene's effects over studies.
