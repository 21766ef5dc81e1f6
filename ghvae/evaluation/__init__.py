"""Backtests, baselines and simulated posts."""
