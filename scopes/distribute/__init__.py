"""Clusters, and the placement of ops on their tasks."""
