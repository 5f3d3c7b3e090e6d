"""A kernel with a spec that asks for rewrites, without the workflow."""

import re

from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import ITEMS, MERGE, NEUTRAL, SPREAD, STRIDED
from tunesmith.specs.signature import Parameter, Signature, ValueType
from tunesmith.specs.spec import Spec
from tunesmith.tuning.workload import with_options


def offered(code, **keys):
    """The kernel is called `k`, and its parameters are scalars of four bytes or point to them."""
    parameters = []
    for text in re.search(r"void k\((.*?)\)", code, re.DOTALL)[1].split(","):
        *_, scalar, name = re.findall(r"\w+", text)
        kind = "local" if "local" in text else "global" if "*" in text else "value"
        kind = "image" if "image" in text else kind
        type = ValueType(spelling=scalar, size=4, scalar=scalar)
        parameters.append(Parameter(name=name, kind=kind, type=type, writable="write" in text))
    keys = {"sizes": [{"n": 64}], "global": "n", "local": 8, "rewrites": True} | keys
    problem = Problem(
        id="k",
        name="k",
        origin="k.cl",
        code=code,
        signatures={"k": Signature(parameters=parameters)},
        spec=Spec.model_validate({"kernel": "k", **keys}),
    )
    return with_options(problem, TuneSettings())


def random_configuration(problem, random):
    """Valid, and mostly with every rewrite on that makes others possible."""
    spec = problem.spec
    while True:
        chosen = {
            name: values[-1]
            if len(values) == 2 and random.random() < 0.5
            else random.choice(values[:4])
            for name, values in spec.parameters.items()
        }
        if chosen.get(SPREAD):  # it excludes several items, and many lanes take long
            chosen |= {name: NEUTRAL[name] for name in chosen.keys() & {*ITEMS, STRIDED, MERGE}}
            chosen[SPREAD] = 32
        is_rewritten = any(chosen.get(name, value) != value for name, value in NEUTRAL.items())
        if is_rewritten and all(each.holds(spec.sizes[0] | chosen) for each in spec.constraints):
            return chosen
