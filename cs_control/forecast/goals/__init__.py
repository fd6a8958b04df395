"""Forecasts that first ask where each person is going."""
