"""How well Chinese is cut into words, with and without learning the corpus's own.

    python benchmarks/chinese_words.py --novels hongloumeng.txt sanguo.txt --words uner_zh/*.iob2 --chinese zh.txt

- Names: the share of a name's occurrences in which it is a token, or its full form is. Each novel is read in simplified
  and in traditional characters. A novel is known by the names in it.
- F1: of the tokens' spans against those of the words of the Universal NER set, punctuation aside.
- Scores: on the Chinese sets, after training on `--chinese`. Each is a mean over seeds, on the words in common.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import opencc
from common import show, show_header
from xopen import xopen

import wordvane as wv

# The eight commonest names of each novel, each with its full forms
NOVELS = {
    "红楼梦": "宝玉/贾宝玉 贾母 凤姐 黛玉/林黛玉 袭人/花袭人 宝钗/薛宝钗 王夫人 贾政",
    "三国演义": "玄德/刘玄德 孔明/诸葛孔明 曹操 关公 云长/关云长 吕布 张飞 魏延",
    "水浒传": "宋江 李逵 武松 林冲 吴用 智深/鲁智深 戴宗 卢俊义",
    "西游记": "行者/孙行者 八戒/猪八戒 三藏/唐三藏 大圣/孙大圣/齐天大圣 唐僧 沙僧 悟空/孙悟空 老孙",
    "儒林外史": "杜少卿 匡超人 鲍廷玺 马二先生 凤四老爹 牛浦/牛浦郎 虞博士 鲍文卿",
}
TOKENIZERS = {"Dictionary": wv.Tokenizer(learn_words=False), "Learnt": wv.Tokenizer()}
SEEDS = (1, 2, 3)


def read(path: Path) -> str:
    with xopen(path, encoding="utf-8") as file:
        return file.read()


def name_shares(text: str, names: list[list[str]], tokenizer: wv.Tokenizer) -> list[float]:
    """For each name, given with its full forms, the percentage of its occurrences in which one of them is a token."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "novel.txt")
        path.write_text(text, encoding="utf-8")
        corpus = wv.Corpus.read(path, tokenizer=tokenizer)
    counts = dict(zip(corpus.words, corpus.counts.tolist(), strict=True))
    unwrapped = "".join(text.split())
    return [100 * sum(counts.get(form, 0) for form in forms) / unwrapped.count(forms[0]) for forms in names]


def show_names(path: Path) -> None:
    text = opencc.OpenCC("t2s").convert(read(path))
    title = max(NOVELS, key=lambda title: text.count(NOVELS[title].split()[0].split("/")[0]))
    show_header(title, "Words", *(name.split("/")[0] for name in NOVELS[title].split()), "Mean")
    for script, convert in (("Simplified", str), ("Traditional", opencc.OpenCC("s2t").convert)):
        converted = convert(text)
        names = [name.split("/") for name in convert(NOVELS[title]).split()]
        for label, tokenizer in TOKENIZERS.items():
            shares = name_shares(converted, names, tokenizer)
            show(script, label, *shares, statistics.mean(shares))


def read_sentences(paths: list[Path]) -> list[list[str]]:
    blocks = [block.splitlines() for path in paths for block in read(path).split("\n\n") if block.strip()]
    return [[line.split("\t")[1] for line in lines if not line.startswith("#")] for lines in blocks]


def word_f1(sentences: list[list[str]], tokenizer: wv.Tokenizer) -> float:
    right = found = expected = 0
    for words in sentences:
        spans = set()
        start = 0
        for word in words:
            if any(map(str.isalnum, word)):
                spans.add((start, start + len(word)))
            start += len(word)
        tokens = set(tokenizer.spans("".join(words)))
        right += len(tokens & spans)
        found += len(tokens)
        expected += len(spans)
    return 200 * right / (found + expected)


def show_f1(sentences: list[list[str]], corpora: list[Path]) -> None:
    show_header("Words learnt from", "F1")
    show("Nothing", f"{word_f1(sentences, TOKENIZERS['Dictionary']):.2f}")
    sources = {"The set itself": ["".join(words) for words in sentences]} | {path.name: path for path in corpora}
    for label, source in sources.items():
        show(label, f"{word_f1(sentences, wv.Corpus.read(source).tokenizer):.2f}")


def show_scores(path: Path, threads: int) -> None:
    models = {}
    for label, tokenizer in TOKENIZERS.items():
        corpus = wv.Corpus.read(path, tokenizer=tokenizer, threads=threads)
        models[label] = [wv.train(corpus, seed=seed, threads=threads) for seed in SEEDS]
    words = [word for word in models["Learnt"][0].words if word in models["Dictionary"][0]]
    for row, (label, seeds) in enumerate(models.items()):
        results = [wv.evaluate(wv.Embeddings(words, model[words]), "zh") for model in seeds]
        if not row:
            show_header("Words", *results[0])
        values = [[100 * (result[name].value or 0) for result in results] for name in results[0]]
        show(label, *(f"{statistics.mean(each):.1f} ± {statistics.stdev(each):.1f}" for each in values))
        show("its coverage", *(100 * score.coverage for score in wv.evaluate(seeds[0], "zh").values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--novels", type=Path, nargs="+", default=[], help="any of " + ", ".join(NOVELS))
    parser.add_argument("--words", type=Path, nargs="+", help="files of the Universal NER set, in simplified Chinese")
    parser.add_argument("--chinese", type=Path, help="raw Chinese text")
    parser.add_argument("--no-training", action="store_true", help="leave out the scores, which take minutes")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    for path in options.novels:
        show_names(path)
    if options.words:
        show_f1(read_sentences(options.words), [*filter(None, [options.chinese]), *options.novels])
    if options.chinese and not options.no_training:
        show_scores(options.chinese, options.threads)


if __name__ == "__main__":
    main()
