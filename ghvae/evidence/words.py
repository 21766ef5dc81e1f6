from ghvae.themes.words import post_terms  # noqa: F401
