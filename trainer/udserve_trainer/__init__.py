"""Trains, exports and scores udserve models."""
