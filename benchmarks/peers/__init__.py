"""Singular and PARI/GP on gaussym's workloads."""
