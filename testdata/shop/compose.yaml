services:
  api:
    build: .
    ports:
      - "8000:8000"
    environment:
      DATABASE_URL: postgresql+psycopg://shop:shop-database-pass@db/shop
    depends_on:
      db:
        condition: service_healthy
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/8000"]
      interval: 1s
      start_period: 60s

  db:
    image: postgres:17
    container_name: shop-db
    ports:
      - "5432:5432"
    environment:
      POSTGRES_USER: shop
      POSTGRES_PASSWORD: shop-database-pass
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, shop]
      interval: 1s
      start_period: 60s

volumes:
  data:
    name: shop-data
