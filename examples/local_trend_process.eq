# A level that drifts with a slope of its own, observed with noise.
slope[0] = N(0, r)
level[0] = N(0, q)
slope[t] = slope[t-1] + N(0, r)               for t in 1..n
level[t] = level[t-1] + slope[t-1] + N(0, q)  for t in 1..n
y[t] ~ N(level[t], w)                         for t in 1..n
latent level, slope
