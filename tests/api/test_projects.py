from tests.build import box, cat_and_dog, exported_labels, make_image


def test_whoever_starts_a_project_owns_it_and_sees_no_other(script_of, stranger):
    api = script_of(stranger)
    assert api.post("/api/v1/projects/", name="Harbour Cams")["slug"] == "harbour-cams"
    assert [(p["name"], p["role"]) for p in api.all("/api/v1/projects/")] == [("Harbour Cams", "owner")]
    assert "is taken" in api.refusal("POST", "/api/v1/projects/", {"name": "harbour cams"})
    token = {"expires": None, "project": None, "is_read_only": False}
    assert api.get("/api/v1/me/") == {"id": stranger.user.pk, "name": "stranger", "is_operator": False, "token": token}


def test_a_change_leaves_the_rest_of_a_project_alone(api, first):
    api.patch("", guidelines="Tight boxes.")
    changed = api.patch("", criteria=["In focus", "No text"])
    assert (changed["guidelines"], changed["criteria"]) == ("Tight boxes.", ["In focus", "No text"])
    assert api.patch("") == changed == api.get("")
    assert "Tight boxes." in first.get("guidelines/").text
    assert "criteria[0]" in api.refusal("PATCH", "", {"criteria": ["two\nlines"]})


def test_an_invitation_admits_one_person(api, script_of, stranger):
    invitation = api.post("invitations/", role="reviewer")
    [listed] = api.all("invitations/")
    assert (listed["id"], "secret" in listed) == (invitation["id"], False)
    assert stranger.client.get(invitation["page"]).status_code == 200
    joining = script_of(stranger)
    assert joining.post("/api/v1/invitations/accept/", secret=invitation["secret"])["role"] == "reviewer"
    joining.refusal("POST", "/api/v1/invitations/accept/", {"secret": invitation["secret"]}, status=404)
    api.delete(f"invitations/{api.post('invitations/', role='lead')['id']}/")
    assert api.all("invitations/") == []


def test_roles_change_but_a_project_keeps_an_owner(api, owner, first, second):
    api.patch(f"members/{first.user.pk}/", role="lead")
    api.delete(f"members/{second.user.pk}/")
    assert [(m["name"], m["role"]) for m in api.all("members/")] == [("first", "lead"), ("owner", "owner")]
    assert "only owner" in api.refusal("DELETE", f"members/{owner.user.pk}/")


def test_labels_merge_and_separate(project, api, first):
    make_image(project, marks=[*cat_and_dog(), box("kitten")])
    first.review(reject=["kitten"])
    kitten = api.all("labels/")[2]
    cat = api.post(f"labels/{kitten['id']}/rename/", name="cat")
    assert cat["aliases"] == [{"id": kitten["id"], "name": "kitten"}]
    assert api.get(f"labels/{kitten['id']}/") == cat | {"undecided": 0, "accepted": 1, "rejected": 1}
    assert api.post(f"labels/{kitten['id']}/separate/") == kitten
    api.post(f"labels/{cat['id']}/rename/", name="lynx")
    assert exported_labels(project) == ["lynx", "dog"]


def test_labels_are_listed_in_the_order_of_their_keys(api):
    *_, last = (api.post("labels/", name=name) for name in ("car", "bus, red", "car", " van "))
    api.put(f"labels/{last['id']}/digit/", digit=1)
    assert api.all("labels/", "name", limit=1) == ["van", "bus, red", "car"]
