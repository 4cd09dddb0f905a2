"""The API of the project `street`, as one of the cast."""


def call(person, path, method="POST", /, status=None, **body):
    url = f"/api/v1/projects/street/{path}"
    send = getattr(person.client, method.lower())
    response = send(url, body) if method == "GET" else send(url, body, content_type="application/json")
    assert response.status_code == status if status else response.status_code < 300, response.content
    return response.json() if response.content else None


def refusal(person, path, method="POST", status=400, **body):
    return call(person, path, method, status, **body)["error"]["message"]


def assign(lead, *people, **terms):
    return call(lead, "assignments/", **{"name": "Monday", "people": [one.user.username for one in people]} | terms)


def take_all(person, path="queue/next/", **body):
    """The names of all the images that they are handed, which they then give back."""
    items = []
    while item := call(person, path, holding=[one["lease"] for one in items], **body):
        items.append(item)
    for item in items:
        person.act(item, "release")
    return [item["image"]["name"] for item in items]


def inbox(person, **query):
    return [notice["headline"] for notice in call(person, "inbox/", "GET", **query)["results"]]
