"""The program that installs conda-forge's PoCL into a folder, for a machine with no device."""

import asyncio
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from rattler import Gateway, VirtualPackage, install, solve

from tunesmith.opencl.drivers import FETCHED_ICD

_PACKAGE = "pocl-cpu >=7.1,<8"


async def fetch(folder: Path, channel: str) -> None:
    """Packages hold their folder's path, so it cannot be renamed. The ICD file marks it whole."""
    shutil.rmtree(folder, ignore_errors=True)
    with TemporaryDirectory(dir=folder.parent) as downloads:
        gateway, machine = Gateway(Path(downloads, "index")), VirtualPackage.detect()
        packages = await solve([channel], [_PACKAGE], gateway=gateway, virtual_packages=machine)
        await install(packages, folder, cache_dir=Path(downloads, "packages"), show_progress=True)
    (folder / "etc/OpenCL/vendors/pocl.icd").rename(folder / FETCHED_ICD)


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        try:
            if not (target / FETCHED_ICD).exists():
                asyncio.run(fetch(target, sys.argv[2]))
        except Exception as error:  # rattler's errors share no base class
            print(str(error).partition("\n")[0])
            sys.exit(1)
