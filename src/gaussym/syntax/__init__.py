"""Models from text: equations, and lavaan's syntax."""
