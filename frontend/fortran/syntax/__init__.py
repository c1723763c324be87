"""From statement text to untyped syntax. Only this package sees fparser."""
