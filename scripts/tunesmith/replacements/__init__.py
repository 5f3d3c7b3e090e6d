"""Kernels that users or models wrote to take the place of others, as choices for the search.

`files` reads them, `offering` adds them to a kernel's parameters, and `programs` gives the text
and the assumptions of each configuration.
"""
