"""The default scorer: a small head on the encoder, and the sentences that it is fitted to."""
