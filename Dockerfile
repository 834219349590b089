# The full image has the compiler that better-sqlite3 needs where it has no prebuilt binary.
FROM node:20-bookworm AS build
WORKDIR /opt/squall
COPY . .
# Installing also builds the program and the studio.
RUN npm ci && npm prune --omit=dev --ignore-scripts && rm -r src scripts

FROM node:20-bookworm-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates python3 python3-jinja2 python3-venv tzdata \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/squall /opt/squall
RUN ln -s /opt/squall/bin/squall.cjs /usr/local/bin/squall \
  && install --directory --owner=node --group=node --mode=700 /var/lib/squall

USER node
ENV SQUALL_HOME=/var/lib/squall
WORKDIR /var/lib/squall
EXPOSE 4700
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:4700/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["squall"]
CMD ["serve", "--host", "0.0.0.0", "--port", "4700", "--log-format", "json"]
