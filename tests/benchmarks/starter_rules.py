"""How many recorded calls the starter rules spare a reviewer. It only reads the commands; none is run.

    python -m tests.benchmarks.starter_rules CALLS.jsonl [--list]

Each line needs `tool` and `args`. Where it has `writes`, spared calls so marked are listed, and fail the run.
"""

import argparse
import json
import os
import time
from collections import Counter
from pathlib import Path

import django


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("calls", type=Path)
    parser.add_argument("--list", action="store_true", help="print every call that is spared")
    options = parser.parse_args()

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    from reviews.policy.schema import Policy
    from reviews.policy.starter import with_starter_rules
    from reviews.policy.triage import Call, triage

    calls = [json.loads(line) for line in options.calls.read_bytes().splitlines() if line.strip()]
    policy, began = with_starter_rules(Policy()), time.perf_counter()
    treatments = [
        triage(policy, Call("coder", call["tool"], call["args"], "unrated"), draw=1) for call in calls
    ]
    seconds = time.perf_counter() - began
    spared = [(call, got.why) for call, got in zip(calls, treatments, strict=True) if got.pattern == "auto"]
    writing = [call for call, _ in spared if call.get("writes")]

    for call in [call for call, _ in spared] if options.list else writing:
        print("MARKED AS WRITING" if call.get("writes") else "spared", json.dumps(call["args"]))
    print(f"Spared {len(spared)} of {len(calls)} calls ({len(spared) / len(calls):.1%})")
    for why, count in Counter(why for _, why in spared).items():
        print(f"  {count} by {why}")
    print(f"Spared, but marked as writing: {len(writing)}")
    print(f"Triage took {seconds / len(calls) * 1e6:.0f} microseconds a call")
    return bool(writing)


if __name__ == "__main__":
    raise SystemExit(main())
