"""A source-to-source compiler from OpenACC and OpenMP programs to portable C."""
