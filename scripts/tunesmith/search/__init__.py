"""Decide which configurations to measure next."""

from tunesmith.search.strategies import Hints, Search, Strategy, create_search

__all__ = ["Hints", "Search", "Strategy", "create_search"]
