program syntax
  integr :: i ! ERROR: did you mean 'integer'?
  real, alocatable :: a(:) ! ERROR: did you mean 'allocatable'?
  real :: c[*] ! ERROR: coarrays are not supported
  i = (1 + 2 ! ERROR: never closed
  i = 1 + &
      2 3 ! ERROR: unexpected '3'
  i = 2 * / 3 ! ERROR: expected an operand
  if (i > 0) ! ERROR: expected THEN
  do i = 1 ! ERROR: syntax error in this DO
  end do
end
