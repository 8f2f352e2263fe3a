"""Install the newest Open WebUI that the API table knows, without its machine-learning packages."""

import subprocess
import sys
from importlib.metadata import requires

from packaging.requirements import Requirement

from owui_lint.server import versions

LEFT_OUT = {
    *("accelerate", "einops", "faster-whisper", "onnxruntime", "opencv-python-headless", "rapidocr"),
    *("sentence-transformers", "sentencepiece", "transformers"),
}


def install(*arguments):
    subprocess.run(
        [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", sys.executable, *arguments],
        check=True,
    )


install("--no-deps", f"open-webui=={versions.show(versions.NEWEST)}")
install(
    *(
        text
        for text in requires("open-webui")
        if "extra ==" not in text and Requirement(text).name not in LEFT_OUT
    )
)
