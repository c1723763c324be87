"""What a command line says about reading source files."""

from itertools import pairwise
from typing import Literal, NamedTuple


class SourceOptions(NamedTuple):
    compiler: tuple[str, ...] = ("cc",)
    """The C compiler's command, for preprocessing."""
    preprocessor_flags: tuple[str, ...] = ()
    """-D, -U, -std and the like, in the order given."""
    include_dirs: tuple[str, ...] = ()
    openacc: bool = True
    openmp: bool = True
    conditional_lines: bool = False
    """Fortran's `!$` lines are live even without OpenMP."""
    device_types: tuple[str, ...] = ()
    """The names in OpenACC's `device_type` that the output is for, best first."""
    check_bounds: bool = False
    source_form: Literal["free", "fixed"] | None = None
    """None takes the form from the suffix."""
    fixed_line_length: int | None = 72
    preprocess: bool | None = None
    """Whether Fortran goes through the preprocessor; None takes it from the suffix."""
    default_integer_kind: int = 4
    default_real_kind: int = 4
    default_double_kind: int = 8
    implicit_none: bool = False

    def header_folders(self) -> list[str]:
        """Those that flags other than -I name."""
        pairs = pairwise(self.preprocessor_flags)
        return [folder for flag, folder in pairs if flag in ("-iquote", "-isystem", "-idirafter")]
