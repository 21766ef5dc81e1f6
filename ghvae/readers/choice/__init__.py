"""Which column plays which role, from the flags, the names and a sample of the values."""
