from tests.questions.rows import make_question

RULES = {"lead": "questions GET, question GET, api-questions GET, api-question-scores GET"}


def furnish(project, user, values):
    make_question(project, "question.png")
    return {"question_id": project.questions.get(image__name="question.png").pk}
