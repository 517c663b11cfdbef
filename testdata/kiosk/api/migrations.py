from api import coupons

coupons.connect().execute("CREATE TABLE IF NOT EXISTS coupons (code TEXT)")
