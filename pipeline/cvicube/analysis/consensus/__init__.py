"""Consensus clustering: resamples are clustered again and again, and the same is done to single populations."""
