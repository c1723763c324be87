"""Analyses: questions about the IR that change nothing."""
