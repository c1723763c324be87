"""A source-to-source compiler from OpenACC and OpenMP programs to portable C."""

__version__ = "0.1.0"
