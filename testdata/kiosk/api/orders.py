def shipping_cents(quantity):
    return 500 * quantity


def order():
    return {"total_cents": 2 * 1800 + shipping_cents(2)}
