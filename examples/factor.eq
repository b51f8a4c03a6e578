# One standardised factor behind n indicators, with loadings l and unique variances u.
f = N(0, 1)
y[i] = l[i]*f + N(0, u[i])   for i in 1..n
latent f
