# The public Python image, with what the tests of flags and the clock need.
ARG BASE
FROM $BASE
ARG PROVIDER
RUN apt-get update && apt-get install --yes libfaketime && pip install --no-cache-dir "$PROVIDER"
