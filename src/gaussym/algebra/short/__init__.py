"""The short form: a bounded search for the way to write a formula that people would choose."""
