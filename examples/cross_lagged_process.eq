# Two series that each respond to the other's last value, with correlated shocks.
x[0] = N(0, u)
y[0] = N(0, v)
x[t] = a*x[t-1] + b*y[t-1] + N(0, u)  for t in 1..n
y[t] = c*x[t-1] + d*y[t-1] + N(0, v)  for t in 1..n
cov(x[t], y[t]) = w                   for t in 0..n
