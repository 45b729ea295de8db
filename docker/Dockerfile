# Build from the repository's root: docker build -f docker/Dockerfile -t seckill .
FROM rust:1.95-trixie AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY lua lua
COPY schema schema
COPY services services
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked && cp target/release/seckill /seckill

FROM debian:13-slim
# curl is for the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl libssl3t64 zlib1g \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /seckill /usr/local/bin/seckill
USER 65532:65532
ENV SECKILL_LISTEN=0.0.0.0:8080 SECKILL_OPS_LISTEN=0.0.0.0:9464
EXPOSE 8080 8090 9464
HEALTHCHECK --interval=5s --start-period=30s CMD ["curl", "-fsS", "http://127.0.0.1:9464/readyz"]
ENTRYPOINT ["seckill"]
CMD ["serve"]
