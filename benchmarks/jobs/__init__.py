"""The jobs of everything.py, with a file for each area. job.py shows how to write one."""

from dataclasses import replace
from importlib import import_module

AREAS = [
    "lookups",
    "queries",
    "text",
    "text_vectors",
    "corpora",
    "training",
    "files",
    "gensim_layer",
    "analysis",
    "evaluation",
    "items",
    "plots",
    "senses",
    "stability",
    "tagger",
    "contextual",
    "reference",
]

JOBS = [replace(job, area=area) for area in AREAS for job in import_module(f"jobs.{area}").JOBS]
