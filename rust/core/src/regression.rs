//! A regression for each gene.
