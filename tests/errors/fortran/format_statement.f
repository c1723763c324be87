      WRITE (*, 10) 1
   10 FORMAT (1X, 5HA,B)C, 2Y3) ! ERROR: '2Y3'
      END
