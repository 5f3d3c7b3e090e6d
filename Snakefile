"""tunesmith: from OpenCL sources to tuned C++ headers."""


include: "rules/common.smk"
include: "rules/extract.smk"
include: "rules/corpus.smk"
include: "rules/imports.smk"
include: "rules/tune.smk"
include: "rules/defaults.smk"
include: "rules/headers.smk"
