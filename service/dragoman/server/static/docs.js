SwaggerUIBundle({
  dom_id: "#reference",
  url: "openapi.json",
  validatorUrl: null, // the default sends this server's address to a public validator
});
