// Starts Swagger UI. Its own page does this with an inline script, which the Content-Security-Policy forbids.
const docs = document.getElementById("docs");

SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  deepLinking: true,
  docExpansion: "none",
  defaultModelsExpandDepth: 0,
  validatorUrl: null, // or it would send the schema's address to another host
  requestInterceptor(request) {
    if (request.method && request.method !== "GET") request.headers["X-CSRFToken"] = docs.dataset.csrf;
    return request;
  },
});
