"""The rewrites that the `canonicalize` pass applies."""
