# n draws (y[i, 1], y[i, 2]) from N(mu, Sigma), under the prior mu ~ N(m, Lambda).
# Sigma has the entries s11, s12, s22, and Lambda l11, l12, l22. The posterior is mu given y.
mu[1] ~ N(m1, l11)
mu[2] ~ N(m2, l22)
cov(mu[1], mu[2]) = l12

y[i, 1] ~ N(mu[1], s11)       for i in 1..n
y[i, 2] ~ N(mu[2], s22)       for i in 1..n
cov(y[i, 1], y[i, 2]) = s12   for i in 1..n
latent mu
