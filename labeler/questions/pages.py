"""These pages show truths, so they are for leads."""

from dataclasses import replace

from django import forms
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from judging.marks import Mark as MarkValue
from labeler.datasets.figures import Figure, figure, value_outline
from labeler.datasets.models import Mark, Question
from labeler.forms import cleaned
from labeler.paging import page_by_id
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.questions.tallies import find_questions, scores_of, tallies

PAGE_SIZE = 24
TRUTH_PAINT, ANSWER_PAINT = "#ff4fd8", "#35e0ff"


class QuestionFilterForm(forms.Form):
    task = forms.CharField(required=False)
    author = forms.CharField(required=False)
    is_wrong = forms.BooleanField(required=False)


@project_view(Role.LEAD)
def questions(request: HttpRequest, member: Member) -> HttpResponse:
    project, chosen = member.project, cleaned(QuestionFilterForm(request.GET))
    page = page_by_id(find_questions(project, **chosen).select_related("image"), request.GET.get("after"), PAGE_SIZE)
    scores = scores_of(page.rows)
    tasks = project.questions.exclude(task="").values_list("task").annotate(Count("pk")).order_by("task")
    context = {
        "chosen": chosen,
        "tasks": [(task, _task_title(task), count) for task, count in tasks],
        "tallies": tallies(find_questions(project, chosen["task"])),
        "page": page,
        "tiles": [(row, _with_truth(project, row, "thumbnail"), scores[row.pk]) for row in page.rows],
    }
    return render(request, "questions/questions.html", context)


@project_view(Role.LEAD)
def question(request: HttpRequest, member: Member, question_id: int) -> HttpResponse:
    project = member.project
    row = get_object_or_404(project.questions.select_related("image"), pk=question_id)
    scores = scores_of([row])[row.pk]
    marks = Mark.objects.named().in_bulk([pk for score in scores for pk in score.witnesses])
    truth = _with_truth(project, row, "preview")
    answers = []
    for score in scores:
        witnesses = [marks[pk].to_mark() for pk in score.witnesses]
        drawn = _drawn(row, truth, witnesses, ANSWER_PAINT)
        faint = [replace(outline, decision="agreed") for outline in truth.outlines]
        is_miscounted = row.instance.miscounts(score.annotation.answer, witnesses)
        answers.append((score, replace(drawn, outlines=[*faint, *drawn.outlines]), is_miscounted))
    return render(request, "questions/question.html", {"question": row, "truth": truth, "answers": answers})


def _with_truth(project: Project, row: Question, variant: str) -> Figure:
    return _drawn(row, figure(project, row.image, [], variant), row.instance.true_marks(row.image.size), TRUTH_PAINT)


def _drawn(row: Question, picture: Figure, marks: list[MarkValue], paint: str) -> Figure:
    kind = row.instance.witness_type
    outlines = []
    for number, mark in enumerate(filter(kind.holds, marks), start=1):
        name = (mark.label or "") if kind.is_map else str(number) if kind.form == "sequence" else ""
        outlines.append(value_outline(row.image, mark, paint, name))
    return replace(picture, outlines=outlines)


def _task_title(task: str) -> str:
    return task.removeprefix("task_").replace("__", ": ").replace("_", " ")
