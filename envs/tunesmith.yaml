# What the steps need under `--sdm conda`. The workflow lends them its own library.
channels:
  - conda-forge
dependencies:
  - python >=3.11,<3.14
  - cachetools >=5
  - cloudpickle >=3
  - filelock >=3.13.2
  - jinja2 >=3.1
  - numpy >=2
  - pandas >=3
  - platformdirs >=4
  - psutil >=5.9
  - py-rattler >=0.15
  - pyyaml >=6
  - tabulate >=0.9
  - threadpoolctl >=3
  - tqdm >=4.66
  - typer >=0.15
  - pip
  - pip:
      - landlockpy>=0.2
      - libclang-ng>=22,<23
      - pydantic>=2.14
      - sqlite-utils>=4.4,<5
      # conda-forge's PyOpenCL sees neither the system's drivers nor the embedded device.
      - pyopencl>=2025.1
      - pocl-binary-distribution==3.0; sys_platform == 'linux' and platform_machine == 'x86_64'
