"""Calling Fortran and C from Python. `api` is the way in."""
