# Two independent causes of one effect.
x = N(0, vx)
y = N(0, vy)
z = a*x + b*y + N(0, vz)
