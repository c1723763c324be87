! Fortran's own constructs inside compute regions and parallel regions.
module physics
  implicit none
  real(8), parameter :: weights(3) = [0.25d0, 0.5d0, 0.25d0]
  type :: cell
    real(8) :: q(3) = 1
    logical :: wet = .true.
    character(2) :: kind = 'ab'
  end type
  type :: model
    integer :: n = 0
    real(8), allocatable :: h(:)
  contains
    procedure :: relax
  end type
contains
  pure function rotated(v) result(r)
    !$acc routine seq
    real(8), intent(in) :: v(3)
    real(8) :: r(3)
    r = [v(2:), v(1)]*weights
  end function
  elemental real(8) function limited(x, top)
    !$acc routine seq
    real(8), intent(in) :: x
    real(8), intent(in), optional :: top
    limited = x
    if (present(top)) limited = min(x, top)
  end function
  pure real(8) function total(column)
    !$acc routine seq
    real(8), intent(in) :: column(:)
    total = sum(column)
  end function
  subroutine relax(self, by)
    class(model), intent(inout) :: self
    real(8), intent(in) :: by(:)
    integer :: i
    associate (h => self%h, n => self%n)
      !$acc parallel loop copy(h)
      do i = 1, n
        h(i) = h(i) + by(i)
      end do
    end associate
  end subroutine
end module

program regions
  use physics
  implicit none
  integer, parameter :: n = 40
  type(cell) :: cells(n), c
  type(model) :: m
  real(8), allocatable :: a(:, :), b(:, :), row(:)
  real(8) :: v(3), s(n), shift
  character(8) :: label
  integer :: i, j, lengths(n)

  allocate (a(0:2, n), b(3, n))
  a = reshape([(i, i=1, 3*n)], [3, n])
  shift = 2
  !$acc parallel loop private(v, c) copy(cells) copyout(s)
  do i = 1, n
    v = a(:, i)
    v = rotated(v(3:1:-1))
    c = cell(limited(v, 20d0), mod(i, 2) == 0, 'xy')
    where (c%q > 10) c%q = c%q - 1
    if (c%wet) cells(i) = c
    s(i) = total(a(::2, i)) + shifted(i)
  end do
  print '(2f10.2,i4)', sum(cells%q(2)), sum(s), count(cells%kind == 'xy')

  !$acc kernels
  b = 2*a
  where (b > 100) b = 0
  b(1, :) = b(2, :) + s
  forall (j=1:n) b(3, j) = j
  !$acc end kernels
  print '(f10.2)', sum(b)

  j = n
  !$acc parallel loop copy(j) copyout(lengths)
  do i = 1, n
    !$acc atomic capture
    j = min(j, n - i)
    lengths(i) = j
    !$acc end atomic
  end do
  print '(i3,l2)', j, all(lengths <= [(n - i, i=1, n)])

  m%n = n; m%h = s
  call m%relax(b(2, :))
  print '(f10.2)', sum(m%h)

  !$omp parallel do private(row, label)
  do i = 1, n
    row = [(real(j, 8), j=1, i)]
    write (label, '(i0)') nint(sum(row))
    block
      character(:), allocatable :: text
      text = trim(label)//'!'
      lengths(i) = len(text) + size(row)
    end block
  end do
  print '(i8)', sum(lengths)
contains
  pure real(8) function shifted(k)
    !$acc routine seq
    integer, intent(in) :: k
    shifted = k*shift
  end function
end program
