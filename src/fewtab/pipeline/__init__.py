"""Workspaces, their parameters and servers, and their records in MLflow."""
