"""The intermediate representation: core, dialects, text form, analyses and passes."""
