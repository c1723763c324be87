"""OpenACC and OpenMP directives: one grammar and one lowering for Fortran and C.

A front end calls `parser.parse` on each directive, attaches it as its `association` says, and
hands it to `lowering.DirectiveLowering`, which asks a `scope.SourceScope` about names and
expressions. `marks.marks` says what a declarative directive adds to the symbols that it names.
"""
