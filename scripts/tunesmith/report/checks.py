"""How much checking stands behind the results."""

from typing import NamedTuple

from tunesmith.report.contents import ReportedResults


class CheckCounts(NamedTuple):
    configurations: int  # that were checked beyond their trials
    simulated: int  # of those
    runs: int  # untimed, mostly at sizes that were not tuned


def checks_of(contents: ReportedResults) -> CheckCounts:
    query = """SELECT count(*), ifnull(sum(simulated), 0), (SELECT count(*) FROM checks)
               FROM evidence"""
    return CheckCounts(*contents.connection.execute(query).fetchone())
