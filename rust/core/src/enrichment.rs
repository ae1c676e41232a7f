//! Gene sets against a ranking.
