C     COMMON, EQUIVALENCE, DATA, SAVE, statement functions and old jumps.
      BLOCK DATA
      COMMON /GRID/ N, X(3), NAME
      CHARACTER*4 NAME
      DATA N /3/, X /1.5, 2*2.5/, NAME /'GRID'/
      END

      SUBROUTINE BUMP(K, *)
      COMMON /GRID/ M, Y1, Y(2)
      COMMON A, B
      INTEGER CALLS
      SAVE CALLS
      DATA CALLS /0/
      CALLS = CALLS + 1
      Y(2) = Y1 + M + CALLS
      B = A*2
      K = CALLS
      IF (CALLS .EQ. 2) RETURN 1
      END

      DOUBLE PRECISION FUNCTION TRACE(A, LDA, N, F)
      DOUBLE PRECISION A(LDA, *), F
      EXTERNAL F
      TRACE = 0
      DO 10 I = 1, N
   10 TRACE = TRACE + F(A(I, I))
      END

      DOUBLE PRECISION FUNCTION HALF(X)
      DOUBLE PRECISION X
      HALF = X/2
      END

      PROGRAM LEGACY
      COMMON /GRID/ N, X(3), NAME
      COMMON C(2)
      CHARACTER*4 NAME
      CHARACTER WORD*6, PARTS(3)*2
      DOUBLE PRECISION W(3, 3), TRACE, HALF
      COMPLEX Z
      REAL PAIR(2)
      INTEGER BITS, TABLE(4), TAIL(2)
      EQUIVALENCE (Z, PAIR), (BITS, PAIR(2)), (WORD, PARTS)
      EQUIVALENCE (TABLE(3), TAIL)
      EXTERNAL HALF
      INTRINSIC DSQRT
      DATA W /9*4D0/, TABLE(1) /7/, TAIL /8, 9/
      POLY(T, K) = T**K + N
      C(1) = 4
   20 CALL BUMP(K, *30)
      GO TO 20
   30 WRITE (*, '(2I3,5F6.1,1X,A)') K, N, X, C, NAME
      Z = (3.0, 1.0)
      WORD = 'ABCDEF'
      WRITE (*, '(F5.1,I12,1X,A,3I2)') PAIR(1), BITS, PARTS(2),
     &  TABLE(1), TABLE(3), TABLE(4)
      WRITE (*, '(3F6.1)') TRACE(W, 3, 2, HALF),
     &  TRACE(W(2, 2), 3, 2, DSQRT), POLY(POLY(2.0, 2), 2)
      WRITE (*, '(4F8.2)') Z**3, Z**(-1)
      DO 50 I = -1, 1
        IF (I) 41, 42, 50
   41   GO TO (42, 43), I + 3
   42   PRINT *, 'ZERO'
        GO TO 50
   43   PRINT *, 'BELOW'
   50 CONTINUE
      PRINT *, I
      END
