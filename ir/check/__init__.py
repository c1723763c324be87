"""Instruments a program for `accomp check`; runtime/accomp_check.h is what it calls."""
