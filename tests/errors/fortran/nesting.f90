program nesting
  do i = 1, 2
    if (i > 1) then
  end do ! ERROR: expected END IF
end
