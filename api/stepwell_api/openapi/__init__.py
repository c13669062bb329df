"""The OpenAPI document, which is generated from the routes and the records that they return."""
