"""`python -m bench [TOPIC ...]`: prints each topic's figures as Markdown."""

import subprocess
import sys

TOPICS = (
    "start",
    "calls",
    "endurance",
    "guard",
    "proxy",
    "vault",
    "flow",
    "detect",
    "scorecard",
    "growth",
    "projects",
)

failed = False
for topic in sys.argv[1:] or TOPICS:
    if topic not in TOPICS:
        sys.exit(f"Unknown topic {topic}. Choose from: {', '.join(TOPICS)}")
    print(f"\n## {topic}\n", flush=True)
    failed |= subprocess.run([sys.executable, "-m", f"bench.{topic}"]).returncode != 0
sys.exit(failed)
