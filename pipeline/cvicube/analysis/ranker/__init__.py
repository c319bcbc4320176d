"""The ranker of `advise`."""
