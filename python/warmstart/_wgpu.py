"""Finding wgpu-native for a wheel that does not carry it."""

import importlib.util
import os
from pathlib import Path

from . import _native


def offer_library() -> None:
    """Names the copy in the package `wgpu`, without importing it, unless there is another."""
    folders = list(Path(_native.__file__).parent.glob("lib*/**/warmstart-webgpu"))
    if not folders or any(folders[0].glob("libwgpu_native.*")):
        return
    if os.environ.get("WARMSTART_WGPU_LIBRARY") or os.environ.get("WARMSTART_WEBGPU_DIR"):
        return

    try:
        package = importlib.util.find_spec("wgpu")
    except ValueError:  # Something else stands in its place in sys.modules.
        return
    if package and package.origin:
        for library in Path(package.origin).parent.glob("resources/libwgpu_native-release.*"):
            os.environ["WARMSTART_WGPU_LIBRARY"] = str(library)
