"""Finds the tables and rows that match a text."""
