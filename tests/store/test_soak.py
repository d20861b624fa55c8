import subprocess
import sys
from pathlib import Path


def test_killed_runs_tear_and_lose_nothing():
    command = [sys.executable, "-m", "benchmarks.soak", "--kills", "2"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "none torn, none lost" in done.stdout
