"""Figures, each drawn and saved."""

import wordvane as wv
from jobs.job import call, command

JOBS = [
    call(
        "plots.word_map, Plot.save",
        lambda model, batch, out: wv.plots.word_map(model, batch).save(out / "map.png"),
    ),
    call(
        "plots.word_map: Chinese, as SVG",
        lambda chinese_model, out: wv.plots.word_map(chinese_model, around="宝玉").save(out / "map.svg"),
    ),
    call("plots.analogies", lambda model, pairs, out: wv.plots.analogies(model, pairs[:10]).save(out / "arrows.png")),
    call(
        "plots.similarities",
        lambda model, batch, out: wv.plots.similarities(model, batch[: max(5, len(batch) // 20)]).save(
            out / "cosines.png"
        ),
    ),
    call("plots.losses", lambda trained, out: wv.plots.losses(trained).save(out / "loss.png")),
    call(
        "plots.attention",
        lambda transformer, sentence, out: wv.plots.attention(transformer, sentence).save(out / "attention.png"),
    ),
    command("plot map {model_file} --around {word} -o {out}/map.png --force"),
    command("plot analogies {trained_file} man:woman he:she -o {out}/arrows.png --force"),
    command("plot similarities {trained_file} war peace tax jobs -o {out}/cosines.png --force"),
    command("plot loss {trained_file} -o {out}/loss.png --force"),
    command("plot attention {transformer_file} {sentence} -o {out}/attention.png --force"),
]
