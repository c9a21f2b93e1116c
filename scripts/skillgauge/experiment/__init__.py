"""Experiments, and the one scheduler that runs their trials and judge calls under the cap."""
