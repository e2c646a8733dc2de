# glibc, because cel-expr-python has no musl wheels.
FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY bot bot
COPY playbooks playbooks
RUN python -m venv /opt/svcat-bot
RUN /opt/svcat-bot/bin/pip install --no-cache-dir --constraint constraints.txt .
RUN /opt/svcat-bot/bin/pip uninstall --yes pip setuptools

FROM python:3.11-slim-bookworm
COPY --from=build /opt/svcat-bot /opt/svcat-bot
ENV PATH=/opt/svcat-bot/bin:$PATH PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1 MALLOC_ARENA_MAX=2
# Any other UID works too: the bot writes only to its database and to /tmp.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["svcat-bot"]
CMD ["run", "--config", "/etc/svcat-bot/config.yaml"]
