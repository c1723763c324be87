"""Lowers the typed Fortran tree to IR; `program.lower_file` is the way in."""
