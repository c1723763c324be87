! A flow solver with an array of blocks, manual deep copies, pointer swaps and queues.
module grids
  implicit none
  integer, parameter :: dp = kind(1d0)
  type field
    character(8) :: name
    real(dp), pointer, contiguous :: now(:, :) => null(), next(:, :) => null()
  end type
  type block_t
    integer :: nx, ny
    real(dp) :: h(2)
    type(field) :: u
    real(dp), allocatable :: source(:, :)
  contains
    procedure :: init, advance, norm
  end type
  type(block_t), allocatable, target :: blocks(:)
contains
  subroutine init(self, nx, ny)
    class(block_t), intent(inout) :: self
    integer, intent(in) :: nx, ny
    integer :: i, j
    self%nx = nx; self%ny = ny; self%h = 1d0 / [nx, ny]; self%u%name = 'u'
    allocate (self%u%now(0:nx + 1, 0:ny + 1), self%u%next(0:nx + 1, 0:ny + 1), source=0d0)
    allocate (self%source(nx, ny))
    forall (i=1:nx, j=1:ny) self%source(i, j) = sin(i * self%h(1)) * j
    !$acc enter data copyin(self)
    !$acc enter data copyin(self%source, self%u%now, self%u%next)
  end subroutine

  subroutine advance(self, queue)
    class(block_t), intent(inout) :: self
    integer, intent(in) :: queue
    real(dp), pointer, contiguous :: old(:, :)
    integer :: i, j
    associate (u => self%u%now, v => self%u%next)
      !$acc parallel loop collapse(2) default(present) async(queue)
      do j = 1, self%ny
        do i = 1, self%nx
          v(i, j) = (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) &
                     + product(self%h) * self%source(i, j)) / 4
        end do
      end do
    end associate
    old => self%u%now
    self%u%now => self%u%next
    self%u%next => old
    !$acc wait(queue)
    !$acc enter data attach(self%u%now, self%u%next)
  end subroutine

  real(dp) function norm(self)
    class(block_t), intent(in) :: self
    !$acc kernels present(self%u%now)
    norm = sqrt(sum(self%u%now**2))
    !$acc end kernels
  end function

  subroutine exchange
    integer :: b, j
    do b = 1, size(blocks) - 1
      !$acc parallel loop present(blocks(b), blocks(b + 1))
      do j = 1, blocks(b)%ny
        blocks(b + 1)%u%now(0, j) = blocks(b)%u%now(blocks(b)%nx, j)
        blocks(b)%u%now(blocks(b)%nx + 1, j) = blocks(b + 1)%u%now(1, j)
      end do
    end do
  end subroutine
end module

program multiblock
  use grids
  implicit none
  integer :: b, step
  allocate (blocks(3))
  !$acc enter data create(blocks)
  do b = 1, 3
    call blocks(b)%init(5 + b, 7)
    !$acc update device(blocks(b)%nx, blocks(b)%ny, blocks(b)%h)
  end do
  do step = 1, 5
    do b = 1, 3
      call blocks(b)%advance(b)
    end do
    call exchange
  end do
  do b = 1, 3
    !$acc update self(blocks(b)%u%now)
    print '(a, 2es14.6)', trim(blocks(b)%u%name), blocks(b)%norm(), blocks(b)%u%now(0, 3)
  end do
end program
