"""Measure, on each device, which savings of a recorded program's time on the host pay."""

from tunesmith.extract.sources.recorded import recordings_of
from tunesmith.interposer.compiling import has_compiler

HAS_RECORDING = any(map(recordings_of, SETTINGS.sources.values()))
HAS_INTERPOSER = HAS_RECORDING and has_compiler()
SAVINGS_DATABASES = expand("results/savings/{device}.db", device=DEVICES if HAS_INTERPOSER else [])


rule build_untuned_library:
    """Compile the library that is measured: that of `tunesmith run`, without tuned kernels."""
    input:
        records=RECORDS,
    output:
        library="results/savings/libtunesmith_untuned.so",
    log:
        "results/logs/build_untuned_library.log",
    conda:
        ENVIRONMENT
    localrule: True
    params:
        **step("build_untuned_library"),
    shell:
        "{params.command} --library {output.library:q} --log {log:q}"


rule measure_savings:
    """Time builds, buffers and transfers with the library and without. The journal keeps that."""
    input:
        library=rules.build_untuned_library.output.library,
        # Only so that it waits until the machine is quiet.
        tuned=ancient(expand("results/tuning/{{device}}/{source}.db", source=TUNED_SOURCES)),
    output:
        results="results/savings/{device}.db",
    log:
        "results/logs/measure_savings/{device}.log",
    wildcard_constraints:
        device=one_of(DEVICES),
    conda:
        ENVIRONMENT
    threads: FLEET.by_device(FLEET.threads)
    resources:
        **FLEET.resources(),
    params:
        hardware=MEASURING["hardware"],
        driver=MEASURING["driver"],
        driver_check=FLEET.by_device(DRIVER_CHECKS.get),
        **step("measure_savings"),
    shell:
        "{params.command} --library {input.library:q} --target {output.results:q}"
        " --hardware {params.hardware:q} --log {log:q}"
