from datetime import datetime, timedelta

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from judging.errors import Refused
from labeler.accounts.show_once import redirect_showing, render_showing
from labeler.forms import cleaned, ids_in
from labeler.paging import page_by_id
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.webhooks import change_webhooks
from labeler.webhooks.models import EVENTS, Delivery, Webhook

OVERDUE = timedelta(minutes=1)
SOON = timedelta(minutes=2)


class WebhookForm(forms.Form):
    url = forms.CharField(label="Address")
    events = forms.MultipleChoiceField(choices=EVENTS, required=False)


@project_view(Role.OWNER)
def webhooks(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        return _show_secret(request, change_webhooks.add_webhook(member.project, **cleaned(WebhookForm(request.POST))))
    counts = {state: Count("deliveries", filter=Q(deliveries__state=state)) for state in Delivery.State.values}
    context = {"webhooks": member.project.webhooks.annotate(**counts).order_by("pk"), "chosen": EVENTS}
    return render(request, "webhooks/webhooks.html", context | {"hosts": settings.WEBHOOK_HOSTS, "events": EVENTS})


@project_view(Role.OWNER)
def webhook(request: HttpRequest, member: Member, webhook_id: int) -> HttpResponse:
    hook, now = get_object_or_404(member.project.webhooks, pk=webhook_id), timezone.now()
    if request.method == "POST":
        return _act(request, member, hook)
    page = page_by_id(hook.deliveries.all(), request.GET.get("after"), 25, newest_first=True)
    shown = hook.deliveries.filter(pk__in=ids_in(request.GET, "delivery")).first()
    for attempt in shown.attempts if shown else []:
        attempt["time"] = datetime.fromisoformat(attempt["time"])
    is_unattended = not hook.is_paused and not (hook.lease_expires and hook.lease_expires > now)
    context = {
        "webhook": hook,
        "page": page,
        "shown": shown,
        "hosts": settings.WEBHOOK_HOSTS,
        "events": EVENTS,
        "chosen": hook.events,
        "is_live": not hook.is_paused and any(one.due and one.due < now + SOON for one in page.rows),
        "is_overdue": is_unattended and hook.deliveries.filter(due__lt=now - OVERDUE).exists(),
    }
    return render_showing(request, lambda secret: render(request, "webhooks/webhook.html", context | secret))


@project_view(Role.OWNER)
@require_POST
def send_again(request: HttpRequest, member: Member, webhook_id: int, delivery_id: int) -> HttpResponse:
    hook = get_object_or_404(member.project.webhooks, pk=webhook_id)
    change_webhooks.send_again(get_object_or_404(hook.deliveries, pk=delivery_id))
    return redirect("webhook", member.project.slug, webhook_id)


def _act(request: HttpRequest, member: Member, hook: Webhook) -> HttpResponse:
    match action := request.POST.get("action"):
        case "save":
            change_webhooks.change_webhook(hook, **cleaned(WebhookForm(request.POST)))
            messages.success(request, "The webhook is saved.")
        case "pause" | "resume":
            change_webhooks.change_webhook(hook, is_paused=action == "pause")
        case "test":
            change_webhooks.send_test(hook, member.user)
        case "secret":
            change_webhooks.replace_secret(hook)
            return _show_secret(request, hook)
        case "delete":
            hook.delete()
            messages.success(request, "The webhook is deleted.")
            return redirect("webhooks", member.project.slug)
        case _:
            raise Refused("Choose what to do.")
    return redirect("webhook", member.project.slug, hook.pk)


def _show_secret(request: HttpRequest, hook: Webhook) -> HttpResponse:
    return redirect_showing(request, reverse("webhook", args=[hook.project.slug, hook.pk]), secret=hook.secret)
