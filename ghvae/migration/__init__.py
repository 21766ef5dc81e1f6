"""The one migration, from a home of any older format to today's. No other code knows of them."""
