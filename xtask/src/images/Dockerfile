# Stand-ins for the public images, for machines that cannot pull them.
ARG DEBIAN

FROM $DEBIAN AS postgres
ENV PATH=/usr/lib/postgresql/15/bin:$PATH PGDATA=/var/lib/postgresql/data LANG=C.UTF-8
COPY postgres.sh /usr/local/bin/
VOLUME /var/lib/postgresql/data
STOPSIGNAL SIGINT
ENTRYPOINT ["/usr/local/bin/postgres.sh"]
CMD ["postgres"]

# Containers may have no network either, so what they would install is here already.
FROM $DEBIAN AS python
ENV PIP_BREAK_SYSTEM_PACKAGES=1 PIP_NO_INDEX=1 LANG=C.UTF-8
COPY wheels /wheels
RUN pip install --no-cache-dir /wheels/*.whl
