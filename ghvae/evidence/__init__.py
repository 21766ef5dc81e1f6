"""Why a period differs from the usual. No I/O."""
