"""Arrays load in threads, even on a Python whose parser is not thread-safe."""

import subprocess
import sys

# A process of its own has no other threads, so each collection comes where it is meant to.
INTERRUPTED_LOADS = """
import gc, io, itertools, threading
import numpy as np
import newstide

file = io.BytesIO()
np.save(file, np.arange(3))

def load():
    return np.load(io.BytesIO(file.getvalue())).tolist()

def interrupt(phase, info):
    if phase == "start" and next(collections) == chosen:
        other = threading.Thread(target=load)
        other.start()
        other.join()

gc.freeze()
gc.set_threshold(1)
for chosen in range(60):
    gc.collect()
    collections = itertools.count()
    gc.callbacks[:] = [interrupt]
    loaded = load()
    gc.callbacks.clear()
    print(loaded)
"""


def test_an_array_loads_wherever_a_collection_lets_another_thread_load_one():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_LOADS], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["[0, 1, 2]"] * 60, done.stderr
