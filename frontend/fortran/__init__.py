"""The Fortran front end."""
