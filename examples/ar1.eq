# A first-order autoregression, started at its first shock. v2 is the shocks' variance.
x[0] = N(0, v2)
x[t] = a*x[t-1] + N(0, v2)   for t in 1..n
