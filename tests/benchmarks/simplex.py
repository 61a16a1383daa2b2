"""Small linear programs."""

TOLERANCE = 1e-9
# Each limit is raised by a different amount below this, so that rows do not tie and stall the walk.
NUDGE = 1e-7


def maximise(gains, rows, limits):
    """The x >= 0 with the most gains·x, where row·x <= limit, to within NUDGE, in each row.

    No limit may be negative.
    """
    table = [
        [*row, limit + NUDGE * (index + 1) / len(rows)]
        for index, (row, limit) in enumerate(zip(rows, limits))
    ]
    table.append([-gain for gain in gains] + [0])
    # The variable of each column and of each row. Those after x are the rows' slack.
    outside = list(range(len(gains)))
    inside = list(range(len(gains), len(gains) + len(rows)))
    while improving := [j for j in range(len(outside)) if table[-1][j] < -TOLERANCE]:
        j = min(improving, key=table[-1].__getitem__)
        binding = [i for i in range(len(inside)) if table[i][j] > TOLERANCE]
        if not binding:
            raise ValueError("the program is unbounded")
        i = min(binding, key=lambda i: table[i][-1] / table[i][j])
        exchange(table, i, j)
        inside[i], outside[j] = outside[j], inside[i]
    values = {variable: max(0, row[-1]) for variable, row in zip(inside, table)}
    return [values.get(variable, 0) for variable in range(len(gains))]


def exchange(table, i, j):
    pivot, table[i][j] = table[i][j], 1
    table[i] = [entry / pivot for entry in table[i]]
    for k, row in enumerate(table):
        if k != i and row[j]:
            factor, row[j] = row[j], 0
            table[k] = [entry - factor * other for entry, other in zip(row, table[i])]
