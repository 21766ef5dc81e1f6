"""The GHVAE and its training. No I/O."""
