"""A model in a few lines, for people."""

from wordvane._util.wording import count
from wordvane.embeddings.lookup import Lookup


def summarize(model: Lookup) -> list[tuple[str, str]]:
    tables, record = model.data.tables, model.training
    rows = [
        (
            "Vectors",
            f"{count(len(model), 'word')} × {model.dim}" + f", {tables.precision}" * (tables.precision != "float32"),
        ),
        ("First words", " ".join(map(str, model.words[:12]))),
    ]
    if tables.subwords:
        rows.append(("N-grams", f"{len(tables.subwords.used_buckets):,}"))
    if phrases := model.phrases:
        rows.append(("Phrases", f"{len(phrases):,}: {' '.join(phrases[:8])}"))
    if tokenizer := model.tokenizer:
        changes = [
            name.replace("_", " ") for name in ("keep_case", "simplify", "user_words") if getattr(tokenizer, name)
        ]
        rows.append(("Tokenizer", ", ".join([tokenizer.kind, *changes])))
    if record:
        shown = {
            name: value
            for name, value in record.settings.items()
            if value is not None and name not in ("vectors", "centre")
        }
        rows += [
            ("Answers from", f"{tables.use} vectors{', centred' * tables.centre}"),
            ("Corpus", f"{count(record.corpus['tokens'], 'token')}, read by {record.corpus['unit']}"),
            ("Method", f"{record.method}, seed {record.seed}, {record.manner}"),
            *[("Updated", f"{count(record.updates, 'time')}; the corpus and the losses are the last update's")]
            * bool(record.updates),
            *((f"  {name}", str(value)) for name, value in shown.items()),
        ]
        if matrix := record.matrix:
            rows.append(("Matrix", f"{len(model):,} × {matrix.columns:,}, with {count(matrix.cells, 'cell')}"))
        if matrix and matrix.singular_values:
            rows.append(("Singular values", " ".join(f"{value:.4g}" for value in matrix.singular_values)))
            rows.append(("They explain", f"{sum(matrix.explained):.1%} of the sum of the cells' squares"))
        else:
            rows.append(("Loss by epoch", " ".join("-" if loss is None else f"{loss:.4f}" for loss in record.losses)))
    return rows
