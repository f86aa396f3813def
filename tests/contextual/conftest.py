from functools import cache

import pytest

import wordvane as wv


@pytest.fixture(scope="session")
def pretrained():
    """It opens a model by its name, once."""
    pytest.importorskip("transformers")
    from huggingface_hub import hf_hub_download

    @cache
    def load(name):
        try:
            hf_hub_download(name, "config.json", etag_timeout=20)
        except Exception as error:
            pytest.skip(f"{name} cannot be had from Hugging Face ({type(error).__name__})")
        return wv.contextual.load(name, device="cpu")

    return load
