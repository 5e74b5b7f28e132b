"""Analyses texts on request, with scull or with Baidu's package. It runs under Python 3.7 too.

Each line of input is a list of arguments for `run`. Each line of output is the seconds that those
calls took, and their answers.
"""

import importlib
import json
import sys
import time

module, options = sys.argv[1], json.loads(sys.argv[2])
lac = importlib.import_module(module).LAC(**options)
for request in sys.stdin:
    calls = json.loads(request)
    start = time.perf_counter()
    answers = [lac.run(texts) for texts in calls]
    print(json.dumps([time.perf_counter() - start, answers]), flush=True)
