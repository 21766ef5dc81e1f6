"""When to train, and the gate between a challenger and the champion."""
