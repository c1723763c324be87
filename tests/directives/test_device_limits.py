"""What a device cannot do is refused, and only for that device."""

SHAPES = """\
module shapes
  type :: shape
  contains
    procedure :: area, twice
  end type
contains
  real function area(self)
    class(shape) :: self
    area = 1.5
  end function
  real function twice(self)
    class(shape) :: self
    twice = 2 * self%area()
  end function
end module
subroutine measure(s, a)
  use shapes
  {}(shape) :: s
  real :: a(4)
  !$acc parallel loop
  do i = 1, 4
    a(i) = s%twice()
  end do
end subroutine
"""

LIBRARY_NAME = """\
subroutine roots(a)
  interface
    real(8) function root(x) bind(c, name="cbrt")
      real(8), value :: x
    end function
  end interface
  real(8) :: a(4)
  !$acc parallel loop
  do i = 1, 4
    a(i) = root(a(i))
  end do
end subroutine
"""


def test_dispatch_on_the_hosts_dynamic_type(accomp, tmp_path):
    source, out = tmp_path / "shapes.f90", tmp_path / "out"
    source.write_text(SHAPES.format("class"))
    stderr = accomp("translate", "--target", "offload", source, "-o", out, status=1).stderr
    assert "shapes.f90:22:" in stderr
    assert "needs the dynamic type" in stderr
    accomp("translate", "--target", "host", source, "-o", out)
    source.write_text(SHAPES.format("type"))
    accomp("translate", "--target", "offload", source, "-o", out)


def test_a_name_that_nvptx_cannot_assemble(accomp, tmp_path):
    source, out = tmp_path / "roots.f90", tmp_path / "out"
    source.write_text(LIBRARY_NAME)
    stderr = accomp("translate", "--device", "nvptx", source, "-o", out, status=1).stderr
    assert "roots.f90:3:" in stderr
    assert "'cbrt' on nvptx" in stderr
    accomp("translate", "--target", "offload", source, "-o", out)
