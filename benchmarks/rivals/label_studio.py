"""Label Studio's side of `benchmarks.versus`: under gunicorn, on loopback, with its own network calls turned off."""

import json
import os
import secrets
import socket
import subprocess
from contextlib import contextmanager
from subprocess import DEVNULL
from urllib.parse import urlencode, urlsplit

from benchmarks import work
from tests.servers import free_port, process, wait_for

USERS = """
from organizations.functions import create_organization
from rest_framework.authtoken.models import Token
from users.models import User
users = [User.objects.create_user(email=f"user{{n}}@example.com", password="{password}") for n in range({count} + 1)]
team = create_organization("team", users[0], legacy_api_tokens_enabled=True)
for user in users:
    team.add_user(user)
    user.active_organization = team
    user.save()
    print("token", Token.objects.get_or_create(user=user)[0].key)
"""
# Its canvas is drawn from an image element. The clock stops after the first frame that has the next one and its boxes.
TIME_NEXT_IMAGE = """(marks) => {
  window.times = [];
  const picture = () => document.querySelector("img[alt=image]");
  const task = () => window.Htx?.task?.id;
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    const [before, source] = [task(), picture()?.src];
    const look = () => {
      const isLoaded = picture()?.naturalWidth && picture().src !== source;
      const isThere = task() !== before && isLoaded && document.querySelector("canvas");
      if (!isThere || Htx.annotationStore.selected?.regions.length !== marks) return requestAnimationFrame(look);
      const channel = new MessageChannel();
      channel.port1.onmessage = () => times.push(performance.now() - event.timeStamp);
      channel.port2.postMessage(0);
    };
    requestAnimationFrame(look);
  }, true);
}"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class LabelStudio:
    name = "Label Studio"
    key = "Control+Enter"
    who_am_i = "/api/current-user/whoami"

    def __init__(self, site, tokens, password, photos):
        self.site, self.password = site, password
        self.lead, *self.users = (work.Client(site, Authorization=f"Token {token}") for token in tokens)
        labels = "".join(f'<Label value="{name}"/>' for name in work.LABELS)
        config = f'<View><Image name="image" value="$image"/><RectangleLabels name="label" toName="image">{labels}'
        settings = {"title": "work", "label_config": f"{config}</RectangleLabels></View>"}
        self.project = self.lead.call("POST", "/api/projects", json=settings).json()["id"]
        self.lead.call("POST", "/api/storages/localfiles", json={"project": self.project, "path": str(photos)})

    @classmethod
    @contextmanager
    def serving(cls, venv, scratch, url, users):
        [package] = venv.glob("lib/*/site-packages/label_studio")
        server, port, password = urlsplit(url), free_port(), secrets.token_hex()
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "DJANGO"))}
        environment |= {
            **dict.fromkeys(["COLLECT_ANALYTICS", "LATEST_VERSION_CHECK", "DEBUG"], "false"),
            **dict.fromkeys(["SENTRY_DSN", "FRONTEND_SENTRY_DSN"], ""),
            **dict.fromkeys(["FEATURE_FLAGS_OFFLINE", "LOCAL_FILES_SERVING_ENABLED"], "true"),
            "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
            "LABEL_STUDIO_BASE_DATA_DIR": str(scratch / "label-studio"),
            "LOCAL_FILES_DOCUMENT_ROOT": str(scratch),
            "LOG_LEVEL": "ERROR",
            "DJANGO_SETTINGS_MODULE": "core.settings.label_studio",
            "DJANGO_DB": "default",
            "POSTGRE_HOST": server.hostname,
            "POSTGRE_PORT": str(server.port or 5432),
            "POSTGRE_USER": server.username,
            "POSTGRE_PASSWORD": server.password or "",
            "POSTGRE_NAME": server.path[1:],
        }

        def manage(*arguments):
            command = [venv / "bin/python", "manage.py", *arguments]
            done = subprocess.run(command, cwd=package, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            return done.stdout.splitlines()

        manage("migrate")
        printed = manage("shell", "-c", USERS.format(count=users, password=password))
        tokens = [line.split()[1] for line in printed if line.startswith("token ")]
        command = [venv / "bin/gunicorn", "core.wsgi", "--bind", f"127.0.0.1:{port}", "--workers", "4", "--preload"]
        with process([*command, "--timeout", "3600"], cwd=package, env=environment, stdout=DEVNULL, stderr=DEVNULL):
            wait_for(lambda: is_listening(port), 300)
            yield cls(f"http://127.0.0.1:{port}", tokens, password, scratch / "photos")

    def prepare_import(self, scratch, count):
        starts = range(0, count, 1000)
        bodies = [json.dumps([_task(n) for n in range(start, min(count, start + 1000))]) for start in starts]
        client = work.Client(self.site, **self.lead.headers, **{"Content-Type": "application/json"})

        def run():
            for body in bodies:
                client.call("POST", f"/api/projects/{self.project}/import", body=body)
            self.lead.call("PATCH", f"/api/projects/{self.project}", json={"model_version": "model"})

        return run

    def export(self):
        data = self.lead.call(
            "GET", f"/api/projects/{self.project}/export?exportType=JSON&download_all_tasks=true"
        ).data
        return lambda: 10 * sum(len(task["predictions"]) for task in json.loads(data))

    def gallery(self, label):
        item = {"filter": "filter:tasks:predictions_results", "operator": "contains", "type": "String", "value": label}
        query = {"filters": {"conjunction": "and", "items": [item]}}
        asked = urlencode({"project": self.project, "page": 1, "page_size": 48, "query": json.dumps(query)})
        assert len(self.lead.call("GET", f"/api/tasks?{asked}").json()["tasks"]) == 48

    def take(self, user):
        path = f"/api/dm/actions?id=next_task&project={self.project}"
        return user.call("POST", path, json={"project": self.project}).json()

    def submit(self, user, task):
        body = {"result": task["predictions"][0]["result"], "project": self.project}
        user.call("POST", f"/api/tasks/{task['id']}/annotations", json=body)
        return task["id"]

    def open_editor(self, page):
        # This one route makes its server call another host, and has no switch.
        page.route(lambda url: "heidi-tips" in url or not url.startswith(self.site), lambda route: route.abort())
        page.goto(f"{self.site}/user/login/")
        page.fill("[name=email]", "user0@example.com")
        page.fill("[name=password]", self.password)
        page.press("[name=password]", "Enter")
        page.wait_for_url(lambda url: "login" not in url)
        page.goto(f"{self.site}/projects/{self.project}/data?labeling=1")
        page.wait_for_selector("canvas", timeout=120_000)
        page.wait_for_timeout(2000)
        page.evaluate(TIME_NEXT_IMAGE, 10)


def _task(number):
    results = [
        {
            "id": f"{number}-{place}",
            "from_name": "label",
            "to_name": "image",
            "type": "rectanglelabels",
            "original_width": work.WIDTH,
            "original_height": work.HEIGHT,
            "score": score,
            "value": {
                **{"x": 100 * x / work.WIDTH, "y": 100 * y / work.HEIGHT},
                **{"width": 100 * width / work.WIDTH, "height": 100 * height / work.HEIGHT},
                "rectanglelabels": [work.LABELS[label]],
            },
        }
        for place, (label, score, (x, y, width, height)) in enumerate(work.boxes_of(number))
    ]
    data = {"image": f"/data/local-files/?d=photos/{number % work.PHOTOS}.jpg"}
    return {"data": data, "predictions": [{"model_version": "model", "result": results}]}
