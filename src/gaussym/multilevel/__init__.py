"""SizedFormulas for every size of a balanced design, and for parameters that differ by unit."""
