# A stand-in for the public image. Containers may have no network either, so what they would
# install is here already.
ARG BASE
FROM $BASE
ENV PIP_BREAK_SYSTEM_PACKAGES=1 PIP_NO_INDEX=1 LANG=C.UTF-8
COPY wheels /wheels
RUN pip install --no-cache-dir /wheels/*.whl
