! Finite elements with IMPLICIT typing in a module: atomic assembly, small matrices, a sparse solve.
module mesh
  implicit double precision(a - h, o - z)
  parameter(nx=5, nodes=nx * nx, nelem=2 * (nx - 1)**2)
  dimension xy(2, nodes), link(3, nelem)
  type sparse
    integer, allocatable :: first(:), column(:)
    double precision, allocatable :: entry(:)
  end type
contains
  function stiffness(p) result(s)
    !$acc routine
    dimension p(2, 3), s(3, 3), g(2, 3)
    g(1, :) = cshift(p(2, :), 1) - cshift(p(2, :), 2)
    g(2, :) = cshift(p(1, :), 2) - cshift(p(1, :), 1)
    area = abs(dot_product(p(1, :), g(1, :))) / 2
    s = matmul(transpose(g), g) / (4 * area)
  end function

  subroutine assemble(a)
    dimension a(nodes, nodes), s(3, 3)
    !$acc parallel loop private(s) copyin(xy, link) copy(a)
    do ie = 1, nelem
      s = stiffness(xy(:, link(:, ie)))
      do j = 1, 3
        do i = 1, 3
          !$acc atomic
          a(link(i, ie), link(j, ie)) = a(link(i, ie), link(j, ie)) + s(i, j)
        end do
      end do
    end do
  end subroutine

  subroutine multiply(m, x, y)
    type(sparse), intent(in) :: m
    dimension x(:), y(:)
    !$acc parallel loop gang present(m, x, y)
    do i = 1, size(y)
      t = 0
      !$acc loop vector reduction(+:t)
      do k = m%first(i), m%first(i + 1) - 1
        t = t + m%entry(k) * x(m%column(k))
      end do
      y(i) = t + x(i) / 3
    end do
  end subroutine
end module

program elements
  use mesh
  implicit double precision(a - h, o - z)
  dimension a(nodes, nodes), v(nodes, 4)
  type(sparse) m
  xy = reshape([((i * 0.25d0, j * 0.5d0, i=1, nx), j=1, nx)], shape(xy))
  link = reshape([((i + j + [0, 1, nx], i + j + [1, nx + 1, nx], i=1, nx - 1), &
                   j=0, nx * (nx - 2), nx)], shape(link))
  a = 0
  call assemble(a)
  m%entry = pack(a, a /= 0)
  m%column = pack(spread([(i, i=1, nodes)], 2, nodes), a /= 0)
  m%first = [(1 + count(a(:, :i) /= 0), i=0, nodes)]
  v = spread([(mod(i, 3), i=1, nodes)], 2, 4)
  v(:, 1) = 0
  !$acc data copyin(m, m%first, m%column, m%entry) copy(v)
  do iteration = 1, 6
    call multiply(m, v(:, 3), v(:, 4))
    !$acc kernels
    rr = dot_product(v(:, 2), v(:, 2))
    alpha = rr / sum(v(:, 3) * v(:, 4))
    v(:, 1) = v(:, 1) + alpha * v(:, 3)
    v(:, 2) = v(:, 2) - alpha * v(:, 4)
    v(:, 3) = v(:, 2) + sum(v(:, 2)**2) / rr * v(:, 3)
    !$acc end kernels
  end do
  !$acc end data
  print '(3es14.6)', rr, v(7, 1), sum(v(:, 1))
end program
