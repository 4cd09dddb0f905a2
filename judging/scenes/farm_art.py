"""What stands on a farmstead. A thing's foot is at the origin, and up is negative."""

from collections.abc import Callable

from judging.scenes.drawing import INK, Pen, darker, lighter

BARK, PINK, CREAM = "#7a5234", "#f4b3b3", "#fbf8f0"


def _legs(pen: Pen, places: tuple[float, ...], length: float, colour: str, width: float = 4.6) -> None:
    for x in places:
        pen.box((x - width / 2, -length, x + width / 2, 0), colour, 1.2, INK)


def cow(pen: Pen) -> None:
    pen.line([(-21, -29), (-26, -22), (-26, -14)], INK, 1.6)
    _legs(pen, (-17, -10, 6, 13), 16, CREAM, 5.6)
    pen.box((-22, -34, 18, -11), CREAM, 9, INK)
    for x, y, rx, ry in ((-11, -26, 6.5, 5.5), (3, -19, 5, 4.5), (4, -30, 4, 2.6)):
        pen.oval(x, y, rx, ry, INK)
    for side in (-1, 1):
        pen.line([(20 + side * 4, -39), (20 + side * 6, -44)], "#e2c88f", 2.1, INK)
        pen.oval(20 + side * 9, -36, 4, 2.4, INK)
    pen.box((12, -41, 28, -22), CREAM, 6.5, INK)
    pen.oval(20, -24, 8.4, 5.2, PINK, INK)
    for side in (-1, 1):
        pen.disc(20 + side * 3.4, -33, 1.3, INK)
        pen.disc(20 + side * 3, -24, 0.9, INK)


def sheep(pen: Pen) -> None:
    _legs(pen, (-12, -6, 5, 11), 13, INK, 3.4)
    wool = ((-14, -20), (-8, -26), (1, -27), (9, -24), (10, -16), (1, -14), (-9, -14))
    for radius, colour in ((8.2, INK), (7, CREAM)):
        for x, y in wool:
            pen.disc(x, y, radius, colour)
    pen.oval(-2, -20, 11, 7, CREAM)
    pen.oval(11, -27, 4, 2, "#4a4a55")
    pen.oval(19, -24, 6.4, 7.6, "#4a4a55", INK)
    pen.oval(18, -31, 5.4, 3.4, CREAM, INK)
    for x in (17, 22):
        pen.disc(x, -25, 1.1, "#ffffff")


def pig(pen: Pen) -> None:
    pen.line([(-18, -19), (-23, -21), (-24, -25), (-21, -25), (-22, -22)], darker(PINK, 0.5), 1.4)
    _legs(pen, (-12, -6, 5, 11), 10, darker(PINK, 0.08))
    pen.oval(0, -18, 20, 12.5, PINK, INK)
    pen.polygon([(7, -27), (9, -35), (15, -27)], darker(PINK, 0.12), INK)
    pen.box((17, -22, 25, -13), "#ea8f98", 3, INK)
    pen.disc(13, -22, 1.4, INK)
    pen.disc(22, -17.5, 0.9, INK)


def horse(pen: Pen) -> None:
    coat, mane = "#b5713c", "#4a2f20"
    pen.line([(-20, -31), (-25, -26), (-25, -14)], mane, 4.5)
    _legs(pen, (-16, -10, 6, 12), 22, coat)
    pen.line([(6, -35), (13, -48)], mane, 7)
    pen.line([(10, -29), (17, -44), (26, -38)], coat, 8.5, INK)
    pen.box((-20, -35, 16, -17), coat, 8, INK)
    pen.line([(10, -29), (16, -42)], coat, 8.5)
    pen.polygon([(14, -47), (16, -54), (19, -47)], coat, INK)
    pen.disc(20, -43.5, 1.2, INK)


def hen(pen: Pen) -> None:
    for x in (-3, 3):
        pen.line([(x, -9), (x, -0.6), (x + 3.5, -0.6)], "#a8641a", 1.7)
    pen.polygon([(-7, -13), (-17, -29), (-10, -27), (-2, -21)], CREAM, INK)
    for x in (6, 9, 12):
        pen.disc(x, -33, 2.5, "#dc3a32")
    pen.polygon([(13, -30), (20, -27), (13, -24)], "#f4b52e", INK)
    pen.oval(0, -16, 13, 9.5, CREAM, INK)
    pen.disc(9, -26.5, 6, CREAM, INK)
    pen.oval(6, -20, 5, 4.5, CREAM)
    pen.oval(13, -21.5, 1.8, 2.6, "#dc3a32")
    pen.oval(-2, -16, 6.5, 4, "#e3d9c2")
    pen.disc(10.5, -27.5, 1.1, INK)


def _trunk(pen: Pen, height: float) -> None:
    pen.polygon([(-5.5, 0), (-3.2, -6), (-3, -height), (3, -height), (3.2, -6), (5.5, 0)], BARK, INK)


def oak(pen: Pen, leaf: str = "#2f8447") -> None:
    _trunk(pen, 26)
    clumps = ((-12, -32, 11), (12, -32, 11), (0, -30, 11), (-9, -45, 12), (9, -45, 12), (0, -52, 11))
    for spread, colour in ((1.2, darker(leaf, 0.6)), (0, leaf)):
        for x, y, radius in clumps:
            pen.disc(x, y, radius + spread, colour)
    for x, y, radius in ((-9, -47, 7), (-1, -53, 7), (-14, -35, 5)):
        pen.disc(x, y, radius, lighter(leaf, 0.17))


def maple(pen: Pen) -> None:
    oak(pen, "#d9742c")


def apple_tree(pen: Pen) -> None:
    oak(pen, "#3f9440")
    for x, y in ((-13, -30), (-6, -42), (3, -28), (6, -51), (14, -37)):
        pen.disc(x, y, 2.7, "#e23b32")


def pine(pen: Pen) -> None:
    _trunk(pen, 16)
    leaf = "#22745a"
    for half, foot in ((20, -12), (16, -26), (11.5, -40)):
        pen.polygon([(-half, foot), (0, foot - 26), (half, foot)], leaf, darker(leaf, 0.6))
        pen.polygon([(2 - half, foot - 1), (0, foot - 24), (-2, foot - 1)], lighter(leaf, 0.14))


# Nothing else in the picture looks like either class: there are no bushes, birds or people.
SUBTYPES: dict[str, dict[str, Callable[[Pen], None]]] = {
    "domestic_animal": {draw.__name__: draw for draw in (cow, sheep, pig, horse, hen)},
    "tree": {draw.__name__: draw for draw in (oak, maple, apple_tree, pine)},
}


def barn(pen: Pen) -> None:
    red, roof = "#bf4a3c", "#5b6473"
    pen.polygon([(0, 26), (52, 0), (52, -36), (0, -10)], darker(red, 0.22), INK)
    pen.polygon([(-52, 0), (0, 26), (0, -10), (-26, -52), (-52, -36)], red, INK)
    pen.polygon([(-55, -35), (-28, -55), (26, -82), (0, -64)], darker(roof), INK)
    pen.polygon([(-28, -55), (1, -7), (57, -35), (26, -82)], roof, INK)
    door = [(-38, 7), (-14, 19), (-14, -8), (-38, -20)]
    pen.polygon(door, darker(red, 0.3))
    pen.line([*door, door[0], door[2], door[1], door[3]], CREAM, 1.8)
    for x in (12, 32):
        pen.polygon([(x, 6 - x / 2), (x + 10, 1 - x / 2), (x + 10, -8 - x / 2), (x, -3 - x / 2)], "#cfe8f3", CREAM)
