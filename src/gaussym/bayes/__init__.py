"""Conjugate updates and the Kalman filter, for explicit matrices and for matrix symbols."""
