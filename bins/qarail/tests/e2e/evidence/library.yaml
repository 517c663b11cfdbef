openapi: 3.0.3
info: { title: Library, version: "1" }
security: [{ bearer: [] }]
paths:
  /books:
    get:
      responses:
        "200":
          description: A page.
          headers:
            X-Total: { required: true, schema: { type: integer } }
          content:
            application/json:
              schema:
                type: object
                required: [items]
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Book" } }
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties: { title: { type: string, minLength: 3 } }
      responses:
        "201": { $ref: "#/components/responses/Book" }
  /books/{id}:
    get:
      parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
      responses:
        "200": { $ref: "#/components/responses/Book" }
  /shelves:
    get:
      security: []
      responses:
        "200":
          description: Their names.
          content:
            application/json:
              schema: { type: array, items: { type: string } }
components:
  securitySchemes:
    bearer: { type: http, scheme: bearer }
  responses:
    Book:
      description: A book.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Book" }
  schemas:
    Book:
      allOf:
        - type: object
          required: [id, pin]
          properties:
            id: { type: integer, minimum: 1 }
            pin: { type: string, writeOnly: true }
        - type: object
          required: [title, author, state, note, place]
          properties:
            title: { type: string, maxLength: 20 }
            isbn: { type: string, pattern: '^\d{13}$' }
            price: { type: number, multipleOf: 0.01 }
            added: { type: string, format: date-time }
            state: { type: string, enum: [in, out] }
            note: { type: string, nullable: true }
            tags: { type: array, uniqueItems: true, items: { type: string } }
            sequel: { $ref: "#/components/schemas/Book" }
            author:
              type: object
              required: [name]
              additionalProperties: false
              properties: { name: { type: string } }
            place:
              oneOf:
                - { type: object, required: [shelf], properties: { shelf: { type: integer } } }
                - { type: object, required: [reader], properties: { reader: { type: string } } }
