"""`python -m ghvae` is the command `ghvae`."""

from ghvae.cli.main import main

if __name__ == "__main__":
    main(prog_name="ghvae")
