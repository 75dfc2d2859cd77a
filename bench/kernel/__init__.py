"""What the measured notebooks import. It runs in their kernels."""
