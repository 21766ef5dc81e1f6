"""How the shipped weights are made, from simulated streams alone."""
