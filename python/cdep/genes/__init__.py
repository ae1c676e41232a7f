"""Which gene a row measures, and how studies come to name genes alike."""
