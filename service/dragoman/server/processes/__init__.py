"""Runs several whole servers on one port, for machines with more cores than one can feed."""
