"""Models from text: equations, lavaan's syntax and dagitty's graphs; and a query's expressions."""
