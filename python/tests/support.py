import subprocess
import sys
from pathlib import Path

COMMAND = Path(sys.executable).with_name("meshkiln")
ROOT = Path(__file__).parents[2]
QUICK = {"triangles": 300, "texture": 64, "resolution": 32}


def command(*words, check=True):
    done = subprocess.run([COMMAND, *map(str, words)], capture_output=True, text=True, check=False)
    assert not check or done.returncode == 0, done.stderr
    return done
