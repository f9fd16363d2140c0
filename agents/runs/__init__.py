"""What training reads and writes: configs, run folders and weights files."""
