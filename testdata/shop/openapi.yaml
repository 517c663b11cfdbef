openapi: 3.1.0
info:
  title: Shop
  version: 1.0.0
  description: Orders and invoices. Each tenant sees only its own.
security:
  - bearer: []
paths:
  /health:
    get:
      operationId: getHealth
      summary: Check that the API can reach its database
      security: []
      responses:
        "200":
          description: It can.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Health" }
  /v1/login:
    post:
      operationId: logIn
      summary: Exchange an email and a password for a token
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Credentials" }
      responses:
        "200":
          description: The token, to send as a bearer.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Session" }
        "401": { $ref: "#/components/responses/Problem" }
        "422": { $ref: "#/components/responses/Problem" }
  /v1/orders:
    get:
      operationId: listOrders
      summary: List the tenant's orders, oldest first
      parameters:
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: The first `limit` orders.
          headers:
            X-Total-Count:
              description: How many orders the tenant has in all.
              required: true
              schema: { type: integer }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/OrderList" }
        "401": { $ref: "#/components/responses/Problem" }
        "422": { $ref: "#/components/responses/Problem" }
    post:
      operationId: placeOrder
      summary: Place an order, as an admin
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewOrder" }
            example: { product: Bread knife, quantity: 1, unit_price_cents: 2400 }
      responses:
        "201":
          description: The order as placed.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        "401": { $ref: "#/components/responses/Problem" }
        "403": { $ref: "#/components/responses/Problem" }
        "422": { $ref: "#/components/responses/Problem" }
  /v1/orders/{order_id}:
    get:
      operationId: getOrder
      summary: Read one of the tenant's orders
      parameters:
        - name: order_id
          in: path
          required: true
          schema: { $ref: "#/components/schemas/Id" }
          example: 1
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        "401": { $ref: "#/components/responses/Problem" }
        "404": { $ref: "#/components/responses/Problem" }
        "422": { $ref: "#/components/responses/Problem" }
  /v1/invoices:
    get:
      operationId: listInvoices
      summary: List the tenant's invoices, oldest first
      parameters:
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: The first `limit` invoices.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/InvoiceList" }
        "401": { $ref: "#/components/responses/Problem" }
        "422": { $ref: "#/components/responses/Problem" }
  /v1/invoices/{invoice_id}:
    get:
      operationId: getInvoice
      summary: Read one of the tenant's invoices
      description: Another tenant's invoice is answered with 404.
      parameters:
        - name: invoice_id
          in: path
          required: true
          schema: { $ref: "#/components/schemas/Id" }
      responses:
        "200":
          description: The invoice.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Invoice" }
        "401": { $ref: "#/components/responses/Problem" }
        "404": { $ref: "#/components/responses/Problem" }
        "422": { $ref: "#/components/responses/Problem" }
  /v1/summary:
    get:
      operationId: getSummary
      summary: Total what the tenant owes today
      responses:
        "200":
          description: The totals.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Summary" }
        "401": { $ref: "#/components/responses/Problem" }
components:
  securitySchemes:
    bearer: { type: http, scheme: bearer }
  parameters:
    Limit:
      name: limit
      in: query
      schema: { type: integer, minimum: 1, maximum: 100, default: 20 }
  responses:
    Problem:
      description: The request was refused.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Problem" }
  schemas:
    Id: { type: integer, minimum: 1, maximum: 2147483647 }
    Problem:
      type: object
      required: [detail]
      properties:
        detail: { type: string }
    Health:
      type: object
      required: [status]
      properties:
        status: { type: string, const: ok }
    Credentials:
      type: object
      required: [email, password]
      properties:
        email: { type: string }
        password: { type: string }
    Session:
      type: object
      required: [access_token, role]
      properties:
        access_token: { type: string }
        role: { type: string, enum: [admin, viewer] }
    NewOrder:
      type: object
      required: [product, quantity, unit_price_cents]
      properties:
        product: { type: string, minLength: 1, maxLength: 80 }
        quantity: { type: integer, minimum: 1, maximum: 1000 }
        unit_price_cents: { type: integer, minimum: 0, maximum: 1000000 }
    Order:
      type: object
      required:
        [id, product, quantity, unit_price_cents, shipping_cents, total_cents, status, placed_on]
      properties:
        id: { type: integer }
        product: { type: string }
        quantity: { type: integer }
        unit_price_cents: { type: integer }
        shipping_cents: { type: integer, description: Charged once for each order. }
        total_cents: { type: integer, description: The goods and the shipping. }
        status: { type: string, enum: [placed, shipped, cancelled] }
        placed_on: { type: string, format: date }
    OrderList:
      type: object
      required: [items]
      properties:
        items:
          type: array
          items: { $ref: "#/components/schemas/Order" }
    Invoice:
      type: object
      required: [id, order_id, amount_cents, currency, due_on, paid, overdue]
      properties:
        id: { type: integer }
        order_id: { type: integer }
        amount_cents: { type: integer }
        currency: { type: string, description: An ISO 4217 code. }
        due_on: { type: string, format: date }
        paid: { type: boolean }
        overdue: { type: boolean, description: Unpaid after its due date. }
    InvoiceList:
      type: object
      required: [items]
      properties:
        items:
          type: array
          items: { $ref: "#/components/schemas/Invoice" }
    Summary:
      type: object
      required: [as_of, unpaid_invoices, outstanding_cents]
      properties:
        as_of: { type: string, format: date }
        unpaid_invoices: { type: integer }
        outstanding_cents: { type: integer }
