"""The candidates of `advise`: methods of clustering, each after one of a few ways to prepare the data."""
