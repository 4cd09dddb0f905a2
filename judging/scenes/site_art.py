"""What a construction site is drawn with. A thing's foot is at the origin, and up is negative."""

from collections.abc import Callable
from random import Random

from judging.geometry import Point
from judging.scenes.drawing import INK, Pen, cloud, darker, lighter, mixed

STEEL, GLASS, WOOD, CONCRETE, TYRE = "#6d7787", "#cfe8f3", "#c4935a", "#c9c7c0", "#383c46"

# The elbow and the hand of each arm. No pose covers the hat or much of the vest, or holds a tool outside the body.
POSES: dict[str, tuple[list[Point], list[Point]]] = {
    "standing": ([(-21, -59), (-22, -45)], [(21, -59), (22, -45)]),
    "waving": ([(-21, -59), (-22, -45)], [(28, -79), (31, -95)]),
    "pointing": ([(-26, -60), (-18, -48)], [(27, -69), (38, -74)]),
    "hands_on_hips": ([(-28, -61), (-18, -48)], [(28, -61), (18, -48)]),
    "walking": ([(-23, -60), (-27, -47)], [(22, -60), (30, -52)]),
}


def worker(pen: Pen, hard_hat: str, vest: str, skin: str, shirt: str, trousers: str, pose: str) -> None:
    stride = 14 if pose == "walking" else 8
    for side in (-1, 1):
        pen.line([(side * 7, -42), (side * stride, -10)], trousers, 11, INK)
        pen.box((side * stride - 7, -9, side * stride + 10, 0), "#5b4030", 4, INK)
    for side, (elbow, hand) in zip((-1, 1), POSES[pose], strict=True):
        pen.line([(side * 15, -73), elbow, hand], shirt, 7.5, INK)
        pen.disc(*hand, 4.8, skin, INK)
    pen.box((-17, -80, 17, -40), vest, 6, INK)
    pen.polygon([(-7, -79), (7, -79), (0, -67)], shirt)
    pen.line([(0, -67), (0, -41)], darker(vest, 0.35), 1)
    pen.box((-15.6, -54, 15.6, -50.5), "#e9edf2")
    for x in (-11.5, 9):
        pen.box((x, -77, x + 2.5, -54), "#e9edf2")
    pen.disc(0, -91, 13, skin, INK)
    for x in (-3, 6):
        pen.oval(x, -90, 1.4, 1.8, INK)
    pen.line([(-2, -84), (1.5, -82.6), (5, -84)], INK, 1)
    pen.dome(0, -97, 16, 18, hard_hat, INK)
    pen.box((-3.5, -117, 3.5, -103), hard_hat, 3, darker(hard_hat, 0.45))
    pen.box((-18, -100, 21, -94.5), hard_hat, 2.5, INK)


def _wheels(pen: Pen, *places: float) -> None:
    for x in places:
        pen.disc(x, -17, 17, TYRE, INK)
        pen.disc(x, -17, 7.5, CONCRETE, INK)


def _lorry(pen: Pen, paint: str) -> None:
    pen.box((-92, -36, 92, -20), darker(STEEL), 3, INK)
    pen.polygon([(42, -30), (42, -96), (76, -96), (94, -62), (94, -30)], paint, INK)
    pen.polygon([(50, -64), (50, -89), (72, -89), (85, -64)], GLASS, INK)
    pen.box((86, -48, 95, -40), "#fff3c4", 2, INK)
    _wheels(pen, -64, -26, 64)


def dump_truck(pen: Pen, paint: str) -> None:
    pen.dome(-28, -84, 54, 24, "#9a7b5b", INK)
    pen.polygon([(-100, -88), (36, -88), (36, -38), (-86, -38)], paint, INK)
    for x in range(-68, 30, 22):
        pen.line([(x, -80), (x, -46)], darker(paint), 3)
    _lorry(pen, paint)


def mixer_truck(pen: Pen, paint: str) -> None:
    pen.box((-70, -56, 20, -34), STEEL, 0, INK)
    pen.polygon(
        [(-96, -94), (-44, -108), (8, -100), (34, -76), (32, -54), (0, -40), (-52, -44), (-98, -74)], "#f1efe8", INK
    )
    pen.polygon([(-44, -108), (-24, -105), (-32, -42.5), (-52, -44)], paint, INK)
    pen.polygon([(-6, -102), (8, -100), (0, -40), (-14, -41)], paint, INK)
    _lorry(pen, paint)


def excavator(pen: Pen, paint: str) -> None:
    pen.line([(-10, -52), (38, -120), (88, -62)], paint, 13, INK)
    pen.line([(8, -56), (30, -92)], CONCRETE, 3, INK)
    pen.disc(38, -120, 3.5, INK)
    pen.polygon([(80, -66), (102, -56), (106, -30), (90, -14), (62, -18), (78, -36)], STEEL, INK)
    pen.box((-98, -66, 4, -28), paint, 7, INK)
    pen.polygon([(-56, -60), (-56, -108), (-18, -108), (-4, -72), (-4, -60)], paint, INK)
    pen.polygon([(-48, -68), (-48, -101), (-23, -101), (-11, -68)], GLASS, INK)
    for y in (-56, -49, -42):
        pen.line([(-90, y), (-68, y)], darker(paint, 0.4), 2.2)
    pen.box((-100, -28, 16, 0), TYRE, 14, INK)
    for x in range(-85, 10, 21):
        pen.disc(x + 1, -14, 7, STEEL, INK)


def bricks(pen: Pen) -> None:
    pen.box((-42, -8, 42, 0), WOOD, 1, INK)
    for row, count in enumerate((4, 4, 3, 2)):
        for place in range(count):
            left = (place - count / 2) * 19
            pen.box(
                (left, -19 - row * 10, left + 20, -8 - row * 10),
                ("#b5674d", "#c27a5c")[(row + place) % 2],
                1,
                "#6b3a2c",
            )


def pipes(pen: Pen) -> None:
    for row, count in enumerate((3, 2)):
        for place in range(count):
            x, y = (place - (count - 1) / 2) * 29, -15 - row * 25
            pen.disc(x, y, 15, CONCRETE, INK)
            pen.disc(x, y, 9.5, darker(CONCRETE, 0.55))


def planks(pen: Pen) -> None:
    for x in (-36, 24):
        pen.box((x, -8, x + 12, 0), darker(WOOD), 0, INK)
    for row, shift in enumerate((0, 4, -3, 2)):
        pen.box((shift - 52, -16 - row * 7, shift + 52, -8 - row * 7), lighter(WOOD, row % 2 * 0.2), 1, "#6b4a2a")


def gravel(pen: Pen) -> None:
    pen.polygon([(-56, 0), (-30, -26), (-10, -46), (4, -48), (26, -28), (58, 0)], "#a9a59c", "#6f6c66")
    pen.polygon([(4, -47), (26, -27), (56, -1), (14, -1), (12, -24)], "#959189")
    for x, y in ((-28, -10), (-12, -28), (-4, -12), (22, -14), (34, -7)):
        pen.oval(x, y, 2.6, 1.8, "#77736c")


def cone(pen: Pen) -> None:
    pen.polygon([(-11, -3), (-3, -34), (3, -34), (11, -3)], "#e9803a", INK)
    pen.polygon([(-7.4, -14), (-5.4, -22), (5.4, -22), (7.4, -14)], "#ffffff")
    pen.box((-15, -5, 15, 0), TYRE, 2)


def barrier(pen: Pen) -> None:
    for x in (-30, 30):
        pen.line([(x - 7, -2), (x, -42), (x + 7, -2)], STEEL, 3)
    pen.box((-44, -40, 44, -24), "#ffffff", 1, INK)
    for x in range(-40, 30, 21):
        pen.polygon([(x, -25.2), (x + 7, -38.8), (x + 17, -38.8), (x + 10, -25.2)], TYRE)


MACHINES: dict[str, Callable[..., None]] = {draw.__name__: draw for draw in (excavator, dump_truck, mixer_truck)}
MATERIALS: dict[str, Callable[..., None]] = {
    draw.__name__: draw for draw in (bricks, pipes, planks, gravel, cone, barrier)
}


def backdrop(pen: Pen, width: int, horizon: int, haze: str, sign: str, random: Random) -> None:
    """All that is behind the fence."""
    for x in range(random.randrange(40, 200), width, 330):
        cloud(pen.at((x, random.uniform(55, horizon * 0.45)), random.uniform(0.7, 1.2)))
    left = -20
    while left < width:
        right, top = left + random.randrange(50, 110), horizon - random.randrange(80, 170)
        pen.box((left, top, right, horizon), mixed(haze, "#7f93ad", random.uniform(0.2, 0.38)))
        for y in range(top + 12, horizon, 20):
            for x in range(left + 9, right - 12, 16):
                pen.box((x, y, x + 7, y + 9), haze)
        left = right + random.randrange(-8, 16)
    frame_at, crane_at = random.sample([random.uniform(0.2, 0.3), random.uniform(0.7, 0.8)], 2)
    _frame(pen.at((width * frame_at, horizon)), min(5, horizon // 62), random)
    _crane(pen.at((width * crane_at, horizon)), horizon - 62, 1 if frame_at > crane_at else -1)
    for x in range(0, width, 60):
        pen.box((x, horizon - 46, x + 60, horizon), ("#dfe4e8", "#d3d9df")[x // 60 % 2], 0, "#9aa4b0")
    pen.box((width / 2 - 92, horizon - 38, width / 2 + 92, horizon - 9), "#39465c", 3)
    pen.text(width / 2, horizon - 23.5, sign, 16, "#ffffff")


def _frame(pen: Pen, floors: int, random: Random) -> None:
    for floor in range(floors):
        top, bays = -48 * (floor + 1), 4 if floor < floors - 1 else random.randint(2, 3)
        for left in range(-130, -130 + bays * 64, 64):
            if floor < floors - 1 and random.random() < 0.6:
                pen.box((left, top, left + 64, top + 48), "#c08a70")
                pen.box((left + 22, top + 15, left + 50, top + 37), "#5d6f87", 0, "#f1efe8")
            else:
                pen.line([(left + 4, top + 48), (left + 66, top + 6)], STEEL, 1.5)
        for x in range(-130, -129 + bays * 64, 64):
            pen.box((x, top, x + 8, top + 48), CONCRETE, 0, STEEL)
        pen.box((-137, top - 2, -115 + bays * 64, top + 7), lighter(CONCRETE), 0, STEEL)


def _crane(pen: Pen, height: int, way: int) -> None:
    paint, top = "#d9a23b", -height
    for x in (-10, 10):
        pen.line([(x, 0), (x, top)], paint, 3)
    pen.line([(10 if step % 2 else -10, y) for step, y in enumerate(range(0, top, -16))], paint, 1.8)
    for y in (top, top - 14):
        pen.line([(-80 * way, y), (260 * way, y)], paint, 3)
    pen.line([(x * way, top - 14 * (step % 2)) for step, x in enumerate(range(-80, 261, 17))], paint, 1.8)
    pen.line([(-74 * way, top - 14), (0, top - 46), (190 * way, top - 14)], STEEL, 1.2)
    pen.line([(0, top), (0, top - 46)], paint, 4)
    pen.box((-64 * way - 16, top - 2, -64 * way + 16, top + 22), STEEL, 2)
    pen.box((20 * way - 13, top + 2, 20 * way + 13, top + 26), GLASS, 4, STEEL)
    hook = 200 * way
    pen.line([(hook, top), (hook, top + 56), (hook - 28, top + 74), (hook + 28, top + 74), (hook, top + 56)], INK, 1)
    pen.box((hook - 46, top + 73, hook + 46, top + 82), "#9c5a48", 1)
