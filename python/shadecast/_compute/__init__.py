"""Just-in-time compilation, and the devices that run compiled kernels."""
