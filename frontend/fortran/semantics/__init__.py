"""From untyped syntax to the typed tree: scopes, types, ranks, constants and generics."""
