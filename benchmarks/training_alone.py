"""Read, train and save, and print the seconds of training alone: training_alone.py CORPUS OUTPUT THREADS SETTINGS"""

import json
import sys
import time

import wordvane as wv

path, output, threads, settings = sys.argv[1:]
corpus = wv.Corpus.read(path)
began = time.perf_counter()
model = wv.train(corpus, wv.SkipGram(**json.loads(settings)), threads=int(threads))
seconds = time.perf_counter() - began
model.save(output)
print(f"{seconds:.2f}")
