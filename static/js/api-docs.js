// Starts Swagger UI. Its deep links are links inside buttons, which a screen reader cannot reach.
(() => {
  const domNode = document.getElementById("swagger-ui");
  SwaggerUIBundle({ ...JSON.parse(domNode.dataset.settings), domNode, deepLinking: false });
})();
