# Each of n clusters starts the treatment after its own period i, and is measured in all n + 1.
u[i] = N(0, t)                                   for i in 1..n
y[i, j] = b[j] + theta*(j > i) + u[i] + N(0, s)  for i in 1..n, j in 1..n+1
latent u
