"""Why a period differs from the usual."""
