"""Install Open WebUI without its machine-learning packages.

With no arguments, the newest release that the API table knows goes into this environment.
With a release and a folder, that release goes into a new environment there.
"""

import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement

from owui_lint.server import versions

LEFT_OUT = {
    *("accelerate", "einops", "faster-whisper", "onnxruntime", "opencv-python-headless", "rapidocr"),
    *("rapidocr-onnxruntime", "sentence-transformers", "sentencepiece", "transformers"),
}


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "-q", *arguments], check=True)


def install(release, environment):
    uv("pip", "install", "--python", environment, "--no-deps", f"open-webui=={release}")
    folders = [str(folder) for folder in Path(environment).glob("lib/*/site-packages")]
    (server,) = distributions(name="open-webui", path=folders)
    needed = [
        text for text in server.requires if "extra ==" not in text and Requirement(text).name not in LEFT_OUT
    ]
    uv("pip", "install", "--python", environment, *needed)


if sys.argv[1:]:
    release, folder = sys.argv[1:]
    uv("venv", "--allow-existing", "--python", sys.executable, folder)
    install(release, folder)
else:
    install(versions.show(versions.NEWEST), sys.prefix)
