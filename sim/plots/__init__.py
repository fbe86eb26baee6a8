"""Plots of plain DataFrames, in one style that colour-blind readers can follow."""
