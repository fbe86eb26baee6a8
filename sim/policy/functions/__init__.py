"""Turning a bot that is written as plain functions into a policy."""
