"""Vectors of texts, and the adapters for scikit-learn and PyTorch. A loop makes 1,000 calls."""

import wordvane as wv
from jobs.inputs import made
from jobs.job import call


@made
def vectorizer(trained):
    return wv.TextVectorizer(trained).fit([])


def gensim_means(gensim, gensim_trained, sentences):
    """What a user of gensim writes in place of TextVectorizer."""
    token_lists = map(gensim.utils.simple_preprocess, sentences)
    return [gensim_trained.get_mean_vector(tokens or [""], pre_normalize=False) for tokens in token_lists]


JOBS = [
    call(
        "Embeddings.embed: clean words",
        lambda subword_model, clean_lines: subword_model.embed(clean_lines),
        fastText=lambda fasttext_model, clean_lines: list(map(fasttext_model.get_sentence_vector, clean_lines)),
    ),
    call(
        "Embeddings.embed: clean words, loop",
        lambda subword_model, clean_lines: list(map(subword_model.embed, clean_lines[:1000])),
        fastText=lambda fasttext_model, clean_lines: list(map(fasttext_model.get_sentence_vector, clean_lines[:1000])),
    ),
    call("Embeddings.embed: prose", lambda trained, sentences: trained.embed(sentences), gensim=gensim_means),
    call(
        "Embeddings.embed: Chinese",
        lambda chinese_model, chinese_sentences: chinese_model.embed(chinese_sentences),
    ),
    call("TextVectorizer, TextVectorizer.fit", lambda trained, sentences: wv.TextVectorizer(trained).fit(sentences)),
    call("TextVectorizer.transform", lambda vectorizer, sentences: vectorizer.transform(sentences)),
    call(
        "TextVectorizer.fit_transform: by frequency",
        lambda trained, sentences: wv.TextVectorizer(trained, weighting="frequency").fit_transform(sentences),
        sklearn=lambda sklearn_feature_extraction_text, trained, sentences: (
            sklearn_feature_extraction_text.TfidfVectorizer(vocabulary=trained.words).fit_transform(sentences)
            @ trained.vectors
        ),
    ),
    call("TextVectorizer.get_feature_names_out", lambda vectorizer: vectorizer.get_feature_names_out()),
    call(
        "to_torch",
        lambda model: wv.to_torch(model),
        PyTorch=lambda torch, model: torch.nn.Embedding.from_pretrained(torch.tensor(model.vectors)),
    ),
]
