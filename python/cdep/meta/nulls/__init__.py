"""The nulls that several methods share."""
