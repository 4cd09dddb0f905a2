"""The work that the speed and scale benchmarks share, and the plumbing to run it."""

import json
import random
import statistics
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import psycopg
import urllib3
from PIL import Image

WIDTH, HEIGHT = 1280, 960
PHOTOS = 50
LABELS = [f"class {letter}" for letter in "abcdefghijklmnopqrst"]


def write_photos(folder):
    """Soft blotches with grain, which compress about as photos do."""
    folder.mkdir(parents=True)
    for number in range(PHOTOS):
        chance = np.random.default_rng(number)
        soft = Image.fromarray(chance.integers(0, 235, (12, 16, 3), np.uint8)).resize((WIDTH, HEIGHT), 3)
        grain = chance.integers(0, 16, (HEIGHT, WIDTH, 1), np.uint8)
        Image.fromarray(np.minimum(np.asarray(soft), 235) + grain).save(folder / f"{number}.jpg", quality=85)


def boxes_of(number, count=10):
    """Each is a label's number, a score, and x, y, width, height in pixels."""
    chance = random.Random(number)
    for _ in range(count):
        box = [chance.uniform(0, 900), chance.uniform(0, 650), chance.uniform(40, 300), chance.uniform(40, 300)]
        yield chance.randrange(len(LABELS)), round(chance.uniform(0.5, 1), 4), [round(side, 2) for side in box]


def name_of(number):
    return f"{number:07}.jpg"


def write_coco(path, count):
    with path.open("w") as file:
        categories = [{"id": number, "name": name} for number, name in enumerate(LABELS)]
        file.write(f'{{"categories": {json.dumps(categories)}, "images": [')
        for number in range(count):
            image = {"id": number, "file_name": name_of(number), "width": WIDTH, "height": HEIGHT}
            file.write("," * bool(number) + json.dumps(image))
        file.write('], "annotations": [')
        boxes = ((number, box) for number in range(count) for box in boxes_of(number))
        for place, (number, (label, score, box)) in enumerate(boxes):
            entry = {"id": place, "image_id": number, "category_id": label, "bbox": box, "score": score}
            file.write("," * bool(place) + json.dumps(entry))
        file.write("]}")


@contextmanager
def database(server, name):
    """Yields the URL of a new database on that PostgreSQL server, and drops it afterwards."""
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def analyse(url):
    """What PostgreSQL does by itself within a minute of a large load."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE")


class Client:
    def __init__(self, site, **headers):
        self.site, self.headers = site, headers
        self.pool = urllib3.PoolManager(timeout=3600, retries=urllib3.Retry(2, allowed_methods=None, redirect=False))

    def call(self, method, path, **options):
        response = self.pool.request(method, self.site + path, headers=self.headers, **options)
        assert response.status < 300, (path, response.status, response.data[:500])
        return response


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_seconds(action, times):
    """After as many runs that are not timed, since each of a server's threads first has to connect."""
    return statistics.median([seconds(action) for _ in range(2 * times)][times:])
