"""Times pyperplan. Each line of input is a problem, and each line of output its CPU time, or null past the limit."""

import json
import signal
import sys
import time

from pyperplan.planner import HEURISTICS, SEARCHES, search_plan


class OutOfTime(BaseException):
    pass


def give_up(*_):
    raise OutOfTime


signal.signal(signal.SIGPROF, give_up)
for line in sys.stdin:
    job = json.loads(line)
    search, heuristic = ("astar", "lmcut") if job["optimal"] else ("gbf", "hff")
    started = time.process_time()
    try:
        signal.setitimer(signal.ITIMER_PROF, job["limitSeconds"])
        plan = search_plan(job["domain"], job["problem"], SEARCHES[search], HEURISTICS[heuristic])
        signal.setitimer(signal.ITIMER_PROF, 0)
        result = {"cpuMs": 1000 * (time.process_time() - started), "plan": [action.name for action in plan]}
    except OutOfTime:
        result = None
    print(json.dumps(result), flush=True)
