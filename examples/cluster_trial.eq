# Each arm has k clusters of n people. theta is the effect of the treatment in arm 1.
u[a, i] = N(0, t)                              for a in 0..1, i in 1..k
y[a, i, j] = mu + theta*a + u[a, i] + N(0, s)  for a in 0..1, i in 1..k, j in 1..n
latent u
