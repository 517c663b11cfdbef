openapi: 3.0.3
info: {title: Notes, version: '1'}
security: [{bearer: []}]
paths:
  /health:
    get: {security: [], responses: {'204': {description: Up.}}}
  /me:
    get: {responses: {'200': {description: The caller.}}}
    patch:
      requestBody: {content: {application/json: {schema: {properties: {password: {type: string}}}}}}
      responses: {'204': {description: Changed.}}
    delete: {responses: {'204': {description: Gone.}}}
  /tokens/rotate:
    post: {responses: {'204': {description: Replaced.}}}
  /admin/reset:
    post: {responses: {'204': {description: Emptied.}}}
  /notes:
    get:
      parameters: [{name: limit, in: query, schema: {type: integer}}]
      responses:
        '200':
          description: The caller's notes.
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Note'}}}}
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {allOf: [{$ref: '#/components/schemas/Fields'}], required: [title]}
      responses: {'201': {$ref: '#/components/responses/Note'}}
    delete: {responses: {'204': {description: All gone.}}}
  /notes/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get: {responses: {'200': {$ref: '#/components/responses/Note'}}}
    patch:
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Fields'}}}}
      responses: {'200': {$ref: '#/components/responses/Note'}}
    delete: {responses: {'204': {description: Gone.}}}
  /notes/{id}/export:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get: {responses: {'200': {description: Its text., content: {text/plain: {schema: {type: string}}}}}}
components:
  securitySchemes: {bearer: {type: http, scheme: bearer}}
  responses:
    Note:
      description: A note.
      content: {application/json: {schema: {$ref: '#/components/schemas/Note'}}}
  schemas:
    Fields:
      type: object
      properties:
        body: {type: string}
        colour: {type: string, enum: [red, blue]}
        link: {type: string, format: uri}
        stars: {type: integer, minimum: 0, maximum: 5}
        summary: {type: string}
        title: {type: string, maxLength: 40}
    Note:
      type: object
      required: [id, title]
      properties: {id: {type: integer}, title: {type: string}}
