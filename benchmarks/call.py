"""Times a job as a call within a running Python program, for `all.py`.

It takes the job's name, inputs and options as JSON. For each line of input it runs the job, and prints the seconds.
"""

import json
import sys

import meshkiln
from timing import timed

if __name__ == "__main__":
    name, inputs, options = json.loads(sys.argv[1])
    for _ in sys.stdin:
        print(timed(lambda: getattr(meshkiln, name)(*inputs, **options))[0], flush=True)
