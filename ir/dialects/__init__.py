"""The operations, a dialect to a module."""
