"""Cutting GloVe's matrix into blocks that can be trained side by side, as in stratified SGD (Gemulla et al. 2011).

Word w belongs to partition w % partitions, and block (a, b) holds the cells between the partitions a and b. Blocks that
share no partition share no vector, so training them at once gives exactly what training them in turn would.
"""


def round_robin(partitions: int) -> list[list[tuple[int, int]]]:
    """All blocks (a, b) with a >= b, as rounds in which no partition occurs in two blocks.

    It is the circle method for tournaments, so the number of partitions must be even: the last stays where it is, and
    the others turn around it. In a last round, each partition meets itself.
    """
    last = partitions - 1
    rounds = []
    for turn in range(last):
        blocks = [(last, turn)]
        for distance in range(1, partitions // 2):
            ahead = (turn + distance) % last
            behind = (turn - distance) % last
            blocks.append((max(ahead, behind), min(ahead, behind)))
        rounds.append(blocks)
    rounds.append([(partition, partition) for partition in range(partitions)])
    return rounds
