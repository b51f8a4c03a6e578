# Gaussian naive Bayes: n features, independent given the root x0, each with its own slope.
x[0] = N(0, w1)
x[i] = a[i]*x[0] + N(0, w2)   for i in 1..n
