"""The openai-whisper package as its users run it, with greedy decoding: -m benchmarks.peer_whisper WEIGHTS FILE...

Prints a JSON line for each file. Its seconds leave out the imports and the loading of the model.
"""

import json
import sys
import time
from pathlib import Path

from inference.whisper_torch import load_model

if __name__ == "__main__":
    model = load_model(Path(sys.argv[1]))
    for file in sys.argv[2:]:
        started = time.perf_counter()
        text = model.transcribe(file, fp16=False, temperature=0)["text"]
        print(json.dumps({"text": text, "seconds": time.perf_counter() - started}), flush=True)
