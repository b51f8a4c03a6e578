# The errors of x and y are correlated, so regressing y on x misses b. The instrument z finds it.
z = N(0, vz)
x = g*z + N(0, vx)
y = b*x + N(0, vy)
cov(x, y) = c
