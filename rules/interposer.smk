"""From the headers to the library that `tunesmith run` puts under a recorded program."""

from tunesmith.interposer import tuned_library

INTERPOSER = [f"results/{tuned_library.LIBRARY}"] if HAS_INTERPOSER else []
if HAS_RECORDING and not INTERPOSER:
    logger.warning("There is no C++ compiler, so `tunesmith run` gets no library; install g++.")


rule build_interposer:
    """Compile the library that gives an unmodified program its tuned launches."""
    input:
        headers=rules.write_headers.output.headers,
        defaults=rules.pick_defaults.output.defaults,
    output:
        library=f"results/{tuned_library.LIBRARY}",
        digest=f"results/{tuned_library.DIGEST}",
    log:
        "results/logs/build_interposer.log",
    conda:
        ENVIRONMENT
    localrule: True
    threads: 8
    params:
        include=lambda wildcards, input: str(Path(input.headers[0]).parent),
        **step("build_interposer"),
    shell:
        "{params.command} --include {params.include:q} --library {output.library:q}"
        " --defaults {input.defaults:q} --digest {output.digest:q} --cores {threads}"
        " --log {log:q}"
