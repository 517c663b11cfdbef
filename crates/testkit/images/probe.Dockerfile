# The public Python image, with what the small applications of the tests need.
ARG BASE
FROM $BASE
ARG PROVIDER
RUN apt-get update && apt-get install --yes libfaketime && pip install --no-cache-dir "$PROVIDER" "psycopg[binary]" pytest
