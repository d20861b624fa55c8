"""One file per family of recommender, behind the interface in `base`."""

import os

# Read when PyTorch loads. Its threads otherwise spin as they wait, and crawl on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
