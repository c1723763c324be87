"""From analysed C to IR."""
