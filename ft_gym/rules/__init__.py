"""Cards, variants, deals and rules: Numba kernels under thin typed wrappers."""
