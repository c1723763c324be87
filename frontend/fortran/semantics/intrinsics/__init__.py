"""Intrinsic procedures and modules: their signatures, result types and constant values."""
