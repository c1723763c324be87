C     SHALLOW WATER IN THE OLD STYLE: COMMON, EQUIVALENCE, WORK ARRAYS
      PROGRAM WAVES
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      PARAMETER (M = 12, N = 9)
      COMMON /STATE/ UV(M,N,2), P(M,N)
      COMMON /CONS/ DT, DX, NSTEP
      DIMENSION WORK(2*M*N), PFLAT(M*N)
      EQUIVALENCE (P(1,1), PFLAT(1))
      DO 10 J = 1, N
      DO 10 I = 1, M
      UV(I,J,1) = 0.D0
      UV(I,J,2) = 0.D0
   10 P(I,J) = 1.D0 + DEXP(-DBLE((I-6)**2 + (J-4)**2)/4.D0)
C$ACC DATA COPY(/STATE/) CREATE(WORK)
      DO 20 ISTEP = 1, NSTEP
         CALL FLUX(M, N, UV, UV(1,1,2), P, WORK(1), WORK(M*N+1))
         CALL STEP(WORK, WORK(1+M*N))
   20 CONTINUE
      PMAX = 0.D0
C$ACC PARALLEL LOOP
C$ACC&  REDUCTION(MAX:PMAX)
      DO 30 K = 1, M*N
         IF (PFLAT(K) - PMAX) 30, 30, 25
   25    PMAX = PFLAT(K)
   30 CONTINUE
C$ACC END DATA
      WRITE (6, 900) PMAX, (UV(I,4,1), I = 4, 6)
  900 FORMAT (1H , 5HPMAX=, 1PE13.6 / (1X, 0P3F10.6))
      STOP
      END

      BLOCK DATA
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      COMMON /CONS/ DT, DX, NSTEP
      DATA DT, DX, NSTEP /0.05D0, 1.D0, 6/
      END

      SUBROUTINE FLUX(M, N, U, V, P, CU, CV)
      IMPLICIT REAL*8 (A-H, O-Z)
      DIMENSION U(M,*), V(M,N), P(M,1), CU(M,N), CV(M,N)
      AVG(A, B) = .5D0*(A + B)
*$ACC KERNELS PRESENT(U(1:M,1:N), V, P(1:M,1:N), CU, CV)
      DO 100 J = 1, N
      DO 100 I = 1, M
      IM = I - 1
      IF (IM .EQ. 0) IM = M
      JM = MOD(J + N - 2, N) + 1
      CU(I,J) = AVG(P(I,J), P(IM,J))*U(I,J)
      CV(I,J) = AVG(P(I,J), P(I,JM))*V(I,J)
  100 CONTINUE
*$ACC END KERNELS
      RETURN
      END

      SUBROUTINE STEP(CU, CV)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      PARAMETER (M = 12, N = 9)
      COMMON /STATE/ Q(M,N,2), H(M,N)
      COMMON /CONS/ DT, DX, NSTEP
      DIMENSION CU(M,N), CV(M,N), SIGNS(2)
      SAVE SIGNS
      DATA SIGNS /1.D0, -1.D0/
C$ACC PARALLEL LOOP GANG PRESENT(CU, CV, Q, H)
      DO 210 J = 1, N
C$ACC LOOP VECTOR
      DO 200 I = 1, M
      IF (I .EQ. M .OR. J .EQ. N) GO TO 200
      H(I,J) = H(I,J) + SIGNS(2)*DT/DX*
     1           (CU(I+1,J) - CU(I,J) + CV(I,J+1) - CV(I,J))
  200 CONTINUE
  210 CONTINUE
C$ACC KERNELS
      DO 230 L = 1, 2
      DO 230 J = 2, N
      DO 230 I = 2, M
      GO TO (221, 222), L
  221 SLOPE = H(I,J) - H(I-1,J)
      GO TO 230
  222 SLOPE = H(I,J) - H(I,J-1)
  230 Q(I,J,L) = Q(I,J,L) - DT/DX*SLOPE
C$ACC END KERNELS
      END
