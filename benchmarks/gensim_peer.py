"""The peer, from text file to saved vectors: gensim_peer.py CORPUS OUTPUT SETTINGS_AS_JSON"""

import json
import sys

from gensim.models import Word2Vec

corpus, output, settings = sys.argv[1:]
Word2Vec(corpus_file=corpus, **json.loads(settings)).wv.save_word2vec_format(output, binary=True)
