# An instrument z and a hidden confounder u, with every variable on the standard scale.
var(z) = 1
var(u) = 1
x = c3*z + c1*u;    var(x) = 1
y = c0*x + c2*u;    var(y) = 1
latent u
