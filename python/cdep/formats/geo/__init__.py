"""GEO's series matrices and SOFT files."""
