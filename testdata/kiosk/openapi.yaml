openapi: 3.1.0
info: { title: Kiosk, version: "1" }
paths:
  /order:
    get:
      responses:
        "200":
          description: The one order.
          content:
            application/json:
              schema:
                type: object
                required: [total_cents, currency]
                properties:
                  total_cents: { type: integer }
                  currency: { type: string }
