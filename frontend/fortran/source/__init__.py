"""From the bytes of a Fortran file to its statements and directives, each with its position."""
