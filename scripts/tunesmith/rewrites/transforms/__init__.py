"""The rewrites, one in each module, and the steps that several of them share."""
