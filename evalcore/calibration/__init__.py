"""Thresholds against labels: errors, recommendations, certificates and the judge's noise."""
