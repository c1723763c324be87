"""Front ends: source files to IR."""
