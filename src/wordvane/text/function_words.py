"""The words of English and Chinese that carry grammar more than meaning, but for those that are nouns too."""

_ENGLISH = """
    a about above across after again against all almost along already also although always am among an and another any
    are around as at be because been before being below between both but by could despite did do does during each either
    especially even ever every few for from further furthermore had has have having he hence her here hers herself him
    himself his how however i if in instead into is it its itself many me more moreover most much must my neither never
    nevertheless no nor not now of off often on once only onto or other others our out over per perhaps quite rather
    same several shall she should since so some sometimes such than that the their them themselves then there thereby
    therefore these they this those though through throughout thus to too toward towards under unless unlike until up
    upon usually very via was we were what whatever when where whereas whether which while who whom whose why with
    within without would yet you your
"""
_CHINESE = """
    的 了 在 是 和 与 及 或 也 都 就 还 又 而 并 但 则 却 便 才 再 更 最 很 已 曾 将 把 被 从 向 于 以 为 由 因 对
    给 让 使 着 过 之 其 此 这 那 该 各 每 某 所 等 个 些 吗 呢 吧 啊 不 没 未 无 有 我 你 他 她 它 中 上 下 内 前
    后 时 到 至 即 仍 亦 且 如 若 一 两 我们 你们 他们 她们 它们 自己 这个 那个 这些 那些 这样 这种 其中 其他
    一个 一些 一种 以及 或者 并且 而且 但是 然而 不过 虽然 尽管 因为 由于 所以 因此 如果 为了 对于 关于 根据
    之后 之前 之间 以后 以来 随后 此后 此外 另外 同时 已经 没有 不是 就是 还是 可以 可能 什么 所有 以上
"""

FUNCTION_WORDS = frozenset((_ENGLISH + _CHINESE).split())

_CONTRACTIONS = """
    aren't can't cannot couldn't didn't doesn't don't hadn't hasn't haven't he'd he'll he's here's i'd i'll i'm i've
    isn't it'll it's she'd she'll she's shouldn't that's there's they'd they'll they're they've wasn't we'd we'll we're
    we've weren't what's who's won't wouldn't you'd you'll you're you've
"""
_TRADITIONAL = """
    與 還 並 則 卻 將 從 於 為 爲 對 給 讓 著 過 這 該 個 嗎 沒 無 內 後 時 兩 我們 你們 他們 她們 它們 這個 那個 這些
    這樣 這種 一個 一種 並且 不過 雖然 儘管 因為 由於 為了 對於 關於 根據 之後 之間 以後 以來 隨後 此後 同時 已經 沒有
    還是 什麼
"""

# What `Tokenizer(stop_words=True)` drops: the function words in each form that a text may have them
STOP_WORDS = tuple(sorted(FUNCTION_WORDS.union((_CONTRACTIONS + _TRADITIONAL).split())))
