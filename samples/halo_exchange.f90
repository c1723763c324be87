! Heat diffusion on a plate whose columns are shared among MPI ranks. After each step, neighbours
! exchange their edge columns. Run it with `mpirun -n 2 accomp run halo_exchange.f90`.
! Arguments: points along a side, steps.
program halo_exchange
  use mpi
  implicit none
  integer, parameter :: dp = kind(1.0d0)
  real(dp), parameter :: pi = acos(-1.0_dp), rate = 0.2_dp
  real(dp), allocatable :: u(:, :), next(:, :)
  real(dp) :: total
  integer :: n, steps, rank, ranks, left, right, first, last, t, i, j, status
  character(32) :: text

  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  call mpi_comm_size(mpi_comm_world, ranks, status)
  left = merge(rank - 1, mpi_proc_null, rank > 0)
  right = merge(rank + 1, mpi_proc_null, rank < ranks - 1)

  n = 256
  steps = 500
  call get_command_argument(1, text)
  if (text /= '') read (text, *) n
  call get_command_argument(2, text)
  if (text /= '') read (text, *) steps

  first = rank * n / ranks + 1
  last = (rank + 1) * n / ranks
  allocate (u(0:n + 1, first - 1:last + 1), next(n, first:last))
  u = 0
  do j = first, last
    do i = 1, n
      u(i, j) = sin(pi * i / (n + 1)) * sin(pi * j / (n + 1))
    end do
  end do

  !$acc data copy(u) create(next)
  do t = 1, steps
    !$acc update self(u(:, first))
    !$acc update self(u(:, last))
    call mpi_sendrecv(u(1, first), n, mpi_double_precision, left, 0, &
                      u(1, last + 1), n, mpi_double_precision, right, 0, &
                      mpi_comm_world, mpi_status_ignore, status)
    call mpi_sendrecv(u(1, last), n, mpi_double_precision, right, 1, &
                      u(1, first - 1), n, mpi_double_precision, left, 1, &
                      mpi_comm_world, mpi_status_ignore, status)
    !$acc update device(u(:, first - 1))
    !$acc update device(u(:, last + 1))

    !$acc parallel loop collapse(2)
    do j = first, last
      do i = 1, n
        next(i, j) = (1 - 4 * rate) * u(i, j) &
                     + rate * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1))
      end do
    end do
    !$acc kernels
    u(1:n, first:last) = next
    !$acc end kernels
  end do
  !$acc end data

  total = sum(u(1:n, first:last))
  call mpi_allreduce(mpi_in_place, total, 1, mpi_double_precision, mpi_sum, mpi_comm_world, status)
  if (rank == 0) then
    print '(a, i0)', 'ranks = ', ranks
    print '(a, es16.9)', 'total heat = ', total
  end if
  call mpi_finalize(status)
end program
