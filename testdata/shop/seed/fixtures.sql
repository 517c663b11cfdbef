-- Two tenants with a few orders each. This runs on both PostgreSQL and SQLite.
DELETE FROM invoices;
DELETE FROM orders;
DELETE FROM users;
DELETE FROM tenants;

INSERT INTO tenants (id, name) VALUES
  (1, 'Alder Bakery'),
  (2, 'Birch Cycles');

INSERT INTO users (id, tenant_id, email, role, password_hash) VALUES
  (1, 1, 'admin@alder.test', 'admin', '5f1c:be08f6757fff0f1a780619b1404fc36dfda9100a32ea2570adcab3fa4db8393f'),
  (2, 1, 'viewer@alder.test', 'viewer', 'a92e:48837430d96fdf895cc3d7d9ea298aa5b6ca016fe21e02ab9b26268cff40f64b'),
  (3, 2, 'admin@birch.test', 'admin', '07bd:f26c1ba49cf5325f4ff5781b1d96b43dd4bd5b12806a08533929d241a5e4333b');

INSERT INTO orders (id, tenant_id, product, quantity, unit_price_cents, status, placed_on) VALUES
  (1, 1, 'Dough mixer', 1, 42000, 'shipped', '2026-01-05'),
  (2, 1, 'Proving basket', 3, 1200, 'shipped', '2026-02-10'),
  (3, 1, 'Oven stone', 1, 6500, 'cancelled', '2026-02-12'),
  (4, 2, 'Truing stand', 1, 18000, 'placed', '2026-03-01');

INSERT INTO invoices (id, tenant_id, order_id, amount_cents, currency, due_on, paid) VALUES
  (1, 1, 1, 42500, 'EUR', '2026-02-04', TRUE),
  (2, 1, 2, 4100, 'EUR', '2026-03-12', FALSE),
  (3, 2, 4, 18500, 'GBP', '2026-03-31', FALSE);
