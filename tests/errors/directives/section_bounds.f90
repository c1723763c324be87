real a(2:8), b(3, 3)
!$acc update self(a(1:8)) ! ERROR: reaches outside the array
!$acc update self(b(:, 2:4)) ! ERROR: reaches outside the array
!$acc update self(a(2:8), b(3, :))
end
