"""Launches and scales Ray clusters. `autoscaler.sdk` has the functions."""
