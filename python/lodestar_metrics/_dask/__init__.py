"""Spreads a call over Dask's workers."""
