"""Decide which configurations to measure next."""

from tunesmith.search.interface import Hints, Search, Strategy
from tunesmith.search.strategies import create_search

__all__ = ["Hints", "Search", "Strategy", "create_search"]
