"""fastText with its defaults, from text file to saved model: fasttext_peer.py CORPUS OUTPUT THREADS"""

import sys

import fasttext

corpus, output, threads = sys.argv[1:]
fasttext.train_unsupervised(corpus, model="skipgram", thread=int(threads), verbose=0).save_model(output)
