"""Which configurations of a case need evidence."""

from tunesmith.tuning.cases import Case


def is_verified(case: Case) -> bool:
    return True
