# A dynamic linear model: an autoregression x that is seen only through the noisy y.
x[0] = N(0, v2)
x[t] = a*x[t-1] + N(0, v2)   for t in 1..n
y[t] = b*x[t] + N(0, w2)     for t in 1..n
latent x
