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
