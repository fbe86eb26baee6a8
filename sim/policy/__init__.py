"""Policies: the one form in which kernels meet every bot."""
