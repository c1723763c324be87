subroutine grid
end subroutine

subroutine fill
  common /grid/ x  ! ERROR: a procedure has the linker's name 'grid_'
  x = 1
end subroutine
