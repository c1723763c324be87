! Sections with gaps, strided dummies, members and absent arguments on a device with its own memory.
module fields
  implicit none
  type :: patch
    integer :: n
    real(8) :: weights(4)
    real(8), allocatable :: u(:, :)
    real(8), pointer :: p(:) => null()
  end type
  type :: domain
    type(patch), allocatable :: tiles(:)
  end type
  real(8) :: gain = 1
  integer :: table(3) = [1, 2, 3]
contains
  subroutine fill(a, by)
    real(8), intent(out) :: a(:, :)
    real(8), intent(in), optional :: by
    integer :: i, j
    !$acc parallel loop collapse(2) copyout(a)
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        a(i, j) = i + 10*j
        if (present(by)) a(i, j) = a(i, j)*by
      end do
    end do
  end subroutine
  subroutine add(n, a, extra)
    integer :: n, i
    real(8) :: a(n)
    real(8), optional :: extra(n)
    !$acc parallel loop
    do i = 1, n
      if (present(extra)) a(i) = a(i) + extra(i)
      a(i) = a(i) + scaled(i)
    end do
  end subroutine
  real(8) function scaled(i)
    integer, intent(in) :: i
    scaled = gain*table(1 + mod(i, 3))
  end function
  subroutine early(n, a, stop_here)
    integer, intent(in) :: n
    real(8) :: a(n)
    logical :: stop_here
    integer :: i
    !$acc declare copy(a)
    !$acc parallel loop
    do i = 1, n
      a(i) = a(i) + 1
    end do
    if (stop_here) return
    !$acc parallel loop
    do i = 1, n
      a(i) = 2*a(i)
    end do
  end subroutine
end module

program sections
  use fields
  implicit none
  real(8) :: a(6, 5), v(6), w(6), c(4, 3)
  real(8), allocatable :: b(:, :)
  real(8), target :: store(8)
  type(patch) :: m
  type(domain) :: d
  integer :: i, j, t, n
  common /shared/ n, c

  a = -1
  !$acc parallel loop collapse(2) copyout(a(2:4, 2:3))
  do j = 2, 3
    do i = 2, 4
      a(i, j) = i*j
    end do
  end do
  print '(6f6.1)', a

  allocate (b(0:5, -1:3), source=-2.0d0)
  call fill(b(5:0:-2, ::2))
  call fill(b(0:0, :), 0.5d0)
  print '(6f6.1)', b

  b = 7
  n = 3
  !$acc enter data create(b(1:n, 0:1))
  !$acc parallel loop collapse(2) present(b(1:n, 0:1))
  do j = 0, 1
    do i = 1, n
      b(i, j) = i - j
    end do
  end do
  !$acc exit data copyout(b(1:n, 0:1))
  print '(6f6.1)', b

  !$acc data copy(a)
  a(2, 1:5:2) = 50
  !$acc update device(a(2, 1:5:2))
  !$acc kernels
  a(3, :) = a(2, :) + 1
  !$acc end kernels
  !$acc update self(a(3:3, :))
  print '(5f6.1)', a(3, :)
  !$acc end data

  v = 1; w = 100
  call add(6, v)
  gain = 10
  call add(6, v, w)
  call early(6, v, .true.)
  call early(6, v, .false.)
  print '(6f7.1)', v

  m%n = 3; m%weights = [1, 2, 3, 4]
  allocate (m%u(3, 2), source=1.0d0)
  store = 0
  m%p => store(3:8)
  !$acc parallel loop copy(m%u, m%p) copyin(m%weights)
  do i = 1, 3
    m%u(i, 2) = m%weights(i + 1)
    m%p(2*i) = i
  end do
  !$acc parallel loop
  do i = 1, m%n
    m%u(i, 1) = m%u(i, 2)*m%n
  end do
  print '(14f5.1)', m%u, store

  allocate (d%tiles(2))
  do t = 1, 2
    allocate (d%tiles(t)%u(2, t), source=real(t, 8))
    !$acc data copy(d%tiles(t)%u)
    !$acc parallel loop
    do i = 1, 2
      d%tiles(t)%u(i, t) = d%tiles(t)%u(i, t) + 10*i
    end do
    !$acc end data
    print '(4f6.1)', d%tiles(t)%u
  end do

  c = 0
  !$acc parallel loop copy(c(:, 2:3))
  do i = 1, 4
    c(i, 2:3) = i + n
  end do
  print '(12f4.0)', c
end program
