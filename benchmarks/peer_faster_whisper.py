"""The faster-whisper package in 8 bits: -m benchmarks.peer_faster_whisper WEIGHTS greedy|default FILE

By default it searches with five beams, and samples again where the text repeats itself, as the conversations do.

Prints a JSON line. Its seconds include the loading of the model, but not the imports.
"""

import json
import os
import sys
import time

from faster_whisper import WhisperModel

if __name__ == "__main__":
    started = time.perf_counter()
    model = WhisperModel(sys.argv[1], device="cpu", compute_type="int8", cpu_threads=os.cpu_count())
    options = {"beam_size": 1, "temperature": 0} if sys.argv[2] == "greedy" else {}
    segments, _ = model.transcribe(sys.argv[3], **options)
    text = "".join(segment.text for segment in segments)
    print(json.dumps({"text": text, "seconds": time.perf_counter() - started}))
