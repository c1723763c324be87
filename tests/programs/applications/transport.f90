! Monte Carlo transport with OpenMP offload: elemental operators, array reductions, BLOCK.
module vectors
  implicit none
  type vec
    real(8) :: c(3) = 0
  end type
  interface operator(+)
    module procedure add
  end interface
  interface operator(*)
    module procedure scaled
  end interface
  type material
    real(8), allocatable :: absorption(:)
  end type
  enum, bind(c)
    enumerator :: absorbed = 1, escaped, tired
  end enum
contains
  elemental type(vec) function add(a, b)
    !$omp declare target
    type(vec), intent(in) :: a, b
    add%c = a%c + b%c
  end function

  elemental type(vec) function scaled(s, a)
    !$omp declare target
    real(8), intent(in) :: s
    type(vec), intent(in) :: a
    scaled = vec(s * a%c)
  end function

  real(8) function uniform(state)
    !$omp declare target
    integer(8), intent(inout) :: state
    state = mod(state * 48271, 2147483647_8)
    uniform = state / 2147483647d0
  end function
end module

program transport
  use vectors
  implicit none
  type(material) :: slab(2)
  integer :: history, fates(3), longest, k
  slab(1)%absorption = [0.1d0, 0.2d0, 0.05d0]
  slab(2)%absorption = [0.3d0, 0.1d0]
  fates = 0
  longest = 0
  !$omp target enter data map(to: slab)
  do k = 1, 2
    !$omp target enter data map(to: slab(k)%absorption)
  end do
  !$omp target teams loop reduction(+:fates) reduction(max:longest)
  do history = 1, 200
    block
      type(vec) :: at, heading
      integer(8) :: state
      integer :: hop, fate, axis
      state = history * 7919_8
      fate = tired
      walk: do hop = 1, 12
        do axis = 1, 3
          heading%c(axis) = uniform(state) - 0.5d0
        end do
        at = at + (1 / norm2(heading%c)) * heading
        associate (table => slab(merge(1, 2, at%c(1) > 0))%absorption)
          if (any(abs(at%c) > 2.5d0)) then
            fate = escaped
          else if (uniform(state) < table(1 + mod(hop, size(table)))) then
            fate = absorbed
          end if
        end associate
        if (fate /= tired) exit walk
      end do walk
      fates(fate) = fates(fate) + 1
      longest = max(longest, hop)
    end block
  end do
  print *, fates, longest
end program
