"""Tools for a person with one data set."""
