"""The `ghvae` command."""
