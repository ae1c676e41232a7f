"""From a sheet's row to its study."""
