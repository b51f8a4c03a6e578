# x acts on y directly, and through the mediator m.
x = N(0, vx)
m = a*x + N(0, vm)
y = c*x + b*m + N(0, vy)

indirect := a*b
total := c + indirect
