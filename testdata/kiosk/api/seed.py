import sys

from api import coupons

coupons.add(sys.argv[1])
