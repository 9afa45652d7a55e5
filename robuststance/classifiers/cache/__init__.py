"""Predictions kept between runs."""
