"""Queries as pandas frames."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

_CHUNK_ROWS = 2000


def read_frame(
    connection: sqlite3.Connection, query: str, values: Sequence[object] = ()
) -> pd.DataFrame:
    """Every cell stays as SQLite gives it: NULL is None, and an integer beside one is no float."""
    cursor = connection.execute(query, values)
    names = [name for name, *_ in cursor.description]
    return pd.DataFrame([*map(tuple, cursor)], columns=names, dtype=object)


def read_large_table(
    connection: sqlite3.Connection, table: str, texts: Sequence[str], numbers: Sequence[str]
) -> pd.DataFrame:
    """Some of its columns. Texts become sorted categories, so that millions of rows fit."""
    cursor = connection.cursor()
    cursor.row_factory = None
    cursor.execute(f"SELECT {', '.join([*texts, *numbers])} FROM {table}")
    [(length,)] = connection.execute(f"SELECT count(*) FROM {table}")
    columns: dict[str, Any] = {name: np.empty(length, np.int32) for name in texts}
    columns |= {name: np.empty(length) for name in numbers}
    codes = {name: defaultdict[str, int](count().__next__) for name in texts}
    for start in range(0, length, _CHUNK_ROWS):
        chunk = zip(*cursor.fetchmany(_CHUNK_ROWS), strict=True)
        for (name, column), cells in zip(columns.items(), chunk, strict=True):
            coded = [*map(codes[name].__getitem__, cells)] if name in codes else cells
            column[start : start + _CHUNK_ROWS] = coded
    for name, seen in codes.items():
        columns[name] = pd.Categorical(pd.Index([*seen], dtype=object)).take(columns[name])
    return pd.DataFrame(columns, copy=False)


def rows_of(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """As sqlite-utils takes them."""
    names = [*frame.columns]
    return [dict(zip(names, row, strict=True)) for row in frame.to_numpy(object).tolist()]
